//! What users can ask about Operators.

use holdfast_model::{
    access::{Action, Caller},
    operators::{
        KeptBy, OperatorComponent, OperatorDetail, OperatorMode, OperatorSummary, component_health, component_label,
        operator_health, selector_of,
    },
    paging::{Page, PageRequest, mentions},
    resources::{ComponentRef, Operator},
    trilio::operator_name,
};
use kube::{CustomResourceExt, ResourceExt};

use crate::{Holdfast, Result};

fn refs(operator: &Operator) -> &[ComponentRef] {
    operator.status.as_ref().and_then(|status| status.components.as_ref()).map_or(&[], |components| &components.refs)
}

impl Holdfast {
    pub fn operator_mode(&self, caller: &Caller) -> Result<OperatorMode> {
        caller.require(Action::ViewOperators)?;
        Ok(match self.operators.kind.is_installed()? {
            false => OperatorMode::Off,
            true if self.has_olm() => OperatorMode::Olm,
            true => OperatorMode::Holdfast,
        })
    }

    /// Those whose name holds `search`, by name.
    pub fn operators(&self, caller: &Caller, search: &str, paging: &PageRequest) -> Result<Page<OperatorSummary>> {
        let mode = self.operator_mode(caller)?;
        let mut found = self.exporter.operators.list();
        found.retain(|operator| mentions(&operator.name_any(), search.trim()));
        let page = paging.by_key(found, |operator| operator.name_any())?;
        Ok(page.map(|operator| self.summarize_operator(&operator, mode)))
    }

    pub fn operator(&self, caller: &Caller, name: &str) -> Result<OperatorDetail> {
        let mode = self.operator_mode(caller)?;
        let operator = self.exporter.operators.require(name)?;
        let component =
            |one: &ComponentRef| OperatorComponent { reference: one.clone(), health: component_health(one) };
        Ok(OperatorDetail {
            summary: self.summarize_operator(&operator, mode),
            label: component_label(name),
            selector: selector_of(&operator),
            components: refs(&operator).iter().map(component).collect(),
        })
    }

    /// Leaves one that is there as it is.
    pub async fn install_operator_crd(&self, caller: &Caller) -> Result<()> {
        caller.require(Action::ManageOperators)?;
        if self.operators.kind.install(&self.client, Operator::crd).await? {
            self.audit(caller, Action::ManageOperators, format!("CRD {}", Operator::crd_name()), &(), "installed")
                .await;
        }
        Ok(())
    }

    fn summarize_operator(&self, operator: &Operator, mode: OperatorMode) -> OperatorSummary {
        let (name, components) = (operator.name_any(), refs(operator));
        let instance = self.claimed_trilio_instances().into_iter().find(|instance| operator_name(instance) == name);
        let kept_by = match (mode, instance) {
            (OperatorMode::Olm, _) if !components.is_empty() => KeptBy::LabelledComponents,
            (OperatorMode::Holdfast, Some(instance)) => KeptBy::TrilioInstance {
                namespace: instance.namespace().unwrap_or_default(),
                name: instance.name_any(),
            },
            _ => KeptBy::Nothing,
        };
        let created_at = operator.creation_timestamp().map(|time| time.0);
        OperatorSummary {
            name,
            health: operator_health(components),
            component_count: components.len(),
            kept_by,
            created_at,
        }
    }
}

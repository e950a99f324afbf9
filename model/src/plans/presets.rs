//! How templates are put to people.

use serde::Deserialize;
use strum::{Display, VariantArray};

use crate::resources::Template;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    FullFreeze,
    NoDeletes,
    NoDeploys,
}

impl Preset {
    pub fn title(self) -> &'static str {
        match self {
            Self::FullFreeze => "Full freeze",
            Self::NoDeletes => "No deletes",
            Self::NoDeploys => "No deploys",
        }
    }

    pub fn templates(self) -> &'static [Template] {
        use Template::*;
        match self {
            Self::FullFreeze => &[BlockCreate, BlockUpdate, BlockDelete],
            Self::NoDeletes => &[BlockDelete],
            Self::NoDeploys => &[BlockImageChanges, BlockConfigSecretResourceChanges, BlockWorkloadConfigMountChanges],
        }
    }
}

impl Template {
    pub fn title(self) -> &'static str {
        match self {
            Self::BlockCreate => "Creating",
            Self::BlockUpdate => "Updating",
            Self::BlockDelete => "Deleting",
            Self::BlockReplicaScaling => "Scaling",
            Self::BlockImageChanges => "Image changes",
            Self::BlockImageTypes => "Certain images",
            Self::BlockImageTags => "Certain tags",
            Self::BlockStorageChanges => "Storage changes",
            Self::BlockConfigSecretResourceChanges => "ConfigMap and Secret changes",
            Self::BlockWorkloadConfigMountChanges => "Mount changes",
        }
    }

    /// The broader templates that together refuse all that this one does.
    pub fn implied_by(self) -> Option<&'static [Self]> {
        use Template::*;
        match self {
            BlockCreate | BlockUpdate | BlockDelete => None,
            BlockImageChanges | BlockWorkloadConfigMountChanges => Some(&[BlockUpdate]),
            BlockReplicaScaling | BlockImageTypes | BlockImageTags => Some(&[BlockCreate, BlockUpdate]),
            BlockConfigSecretResourceChanges => Some(&[BlockUpdate, BlockDelete]),
            BlockStorageChanges => Some(&[BlockCreate, BlockUpdate, BlockDelete]),
        }
    }

    /// Completes "The plan forbids ...".
    pub fn forbids(self) -> &'static str {
        match self {
            Self::BlockCreate => "creating objects",
            Self::BlockUpdate => "updating objects",
            Self::BlockDelete => "deleting objects, their namespace or their owners, or giving them a new owner",
            Self::BlockReplicaScaling => "changing replica counts or autoscaler bounds",
            Self::BlockImageChanges => "changing images",
            Self::BlockImageTypes => "bringing in images that match its patterns",
            Self::BlockImageTags => "bringing in images with the tags that it lists",
            Self::BlockStorageChanges => "changing claims or volumes",
            Self::BlockConfigSecretResourceChanges => "changing or deleting ConfigMaps and Secrets",
            Self::BlockWorkloadConfigMountChanges => "changing mounts or ConfigMap and Secret sources",
        }
    }
}

use serde_json::Value;

use super::{World, test_data};

impl World {
    /// Applies one of the real projects in the test data to a new namespace, and returns its objects.
    pub async fn load_project(&self, project: &str, namespace: &str) -> Vec<Value> {
        self.add_namespace(namespace).await;
        self.apply_project(project, namespace).await
    }

    /// A quota keeps its pods from being made, which spares the cluster most of the work.
    pub async fn load_project_without_pods(&self, project: &str, namespace: &str) -> Vec<Value> {
        self.add_namespace(namespace).await;
        self.run(&format!("-n {namespace} create quota no-pods --hard=pods=0")).await;
        self.apply_project(project, namespace).await
    }

    async fn apply_project(&self, project: &str, namespace: &str) -> Vec<Value> {
        let file = test_data(&format!("manifests/{project}.yaml"));
        let text = std::fs::read_to_string(file).unwrap();
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
        objects.retain(|object| {
            object["kind"].as_str().is_some_and(|kind| kind != "Namespace" && !kind.starts_with("Cluster"))
        });
        for object in &mut objects {
            object["metadata"]["namespace"] = namespace.into();
        }
        self.apply_in(namespace, &objects.iter().map(Value::to_string).collect::<String>()).await;
        objects
    }
}

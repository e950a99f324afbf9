//! The visitor's command line: kubectl as alice, and `holdfast` with their own token.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf, absolute},
};

use anyhow::Result;
use serde_json::Value;
use tokio::process::Command;

use crate::{Cluster, process::output_of};

pub struct Terminal {
    binary: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    profile: PathBuf,
}

impl Terminal {
    pub fn new(cluster: &Cluster, binary: &Path, url: String, token: String) -> Result<Self> {
        let mut variables = Vec::from(cluster.environment("alice").map(|(name, path)| (name, path.into())));
        variables.extend([("HOLDFAST_URL", url.into()), ("HOLDFAST_TOKEN", token.into())]);
        Ok(Self { binary: absolute(binary)?, variables, profile: cluster.folder().join("env") })
    }

    /// Runs a client command, and returns its result.
    pub async fn holdfast(&self, args: &[&str]) -> Result<Value> {
        let mut command = Command::new(&self.binary);
        command.args(args).arg("--output=json").envs(self.variables.clone());
        Ok(serde_json::from_str(&output_of(&mut command).await?)?)
    }

    /// Writes a file for a shell to source. It is in the sandbox's private folder, and goes with it.
    pub fn save(&self) -> Result<&Path> {
        let kubectl = env::split_paths(&env::var_os("PATH").unwrap_or_default()).find(|it| it.join("kubectl").exists());
        let programs = env::join_paths(self.binary.parent().into_iter().chain(kubectl.as_deref()))?;
        let mut script: String =
            self.variables.iter().map(|(name, value)| format!("export {name}={}\n", quoted(value))).collect();
        script += &format!("export PATH={}:\"$PATH\"\n", quoted(&programs));
        fs::write(&self.profile, script)?;
        Ok(&self.profile)
    }
}

fn quoted(value: &OsString) -> String {
    format!("'{}'", value.to_string_lossy().replace('\'', r"'\''"))
}

//! Cargo alone cannot build the dashboard's WASM and stylesheet, and a binary without them must not be installed.

use std::{env, path::Path};

fn main() {
    println!("cargo::rerun-if-env-changed=HOLDFAST_SITE");
    let is_server = env::var_os("CARGO_FEATURE_SSR").is_some();
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    // Generic code leaves many equal functions, and mapped code counts as memory. Only here is the linker LLD.
    if is_release && env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--icf=all");
    }
    let is_for_keeps = is_release || env!("CARGO_MANIFEST_DIR").contains("/git/checkouts/");
    let has_site = env::var_os("HOLDFAST_SITE").is_some_and(|site| Path::new(&site).join("pkg").is_dir());
    if is_server && is_for_keeps && !has_site {
        println!(
            "cargo::error=cargo alone cannot build Holdfast's dashboard: clone the repository and run `./dev install`"
        );
    }
}

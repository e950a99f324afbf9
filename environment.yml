channels: [conda-forge]
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd=3.4.16
  - kubernetes-helm=4.2
  - seaweedfs=4.18
  - binaryen=121
  - nodejs=24
  - cargo-deny=0.19.0
  - shellcheck=0.11.0

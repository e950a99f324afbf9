apiVersion: v2
name: k8s-triliovault
description: A stand-in for Trilio's chart, for the demo and the tests. It backs nothing up.
version: 5.0.0

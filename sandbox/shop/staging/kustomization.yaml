# Staging lacks the Secret `model-store`, so `recommendations` fails there until someone creates it.
namespace: shop-staging
resources:
  - namespace.yaml
  - ../base
images:
  - { name: registry.example.com/shop/checkout, newTag: 2.32.0-rc.1 }
  - { name: registry.example.com/shop/recommendations, newTag: 0.15.0-rc.2 }
replicas:
  - { name: cart, count: 1 }
  - { name: catalog, count: 1 }
  - { name: checkout, count: 1 }
  - { name: database, count: 1 }
  - { name: payments, count: 1 }
  - { name: recommendations, count: 1 }
  - { name: storefront, count: 2 }
patches:
  - target: { kind: Ingress, name: storefront }
    patch: |
      - { op: replace, path: /spec/rules/0/host, value: staging.shop.example.com }

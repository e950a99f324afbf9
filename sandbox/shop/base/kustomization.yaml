resources:
  - cart.yaml
  - catalog.yaml
  - checkout.yaml
  - database.yaml
  - payments.yaml
  - recommendations.yaml
  - sales-report.yaml
  - storefront.yaml

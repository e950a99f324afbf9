resources:
  - production
  - staging

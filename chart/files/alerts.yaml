groups:
  - name: holdfast
    rules:
      - alert: HoldfastDown
        expr: absent(holdfast_leading{job="holdfast"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Holdfast is down, or no replica leads
          description: Freezes that are in force stay so, but windows neither open nor close, and nothing is recorded.
      - alert: HoldfastCannotReachAPIServer
        expr: max(holdfast_api_server_reachable{job="holdfast"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Holdfast cannot reach the API server
          description: Windows neither open nor close, and pages show old data.
      - alert: HoldfastPlanNotProven
        expr: max(holdfast_plans_unproven{job="holdfast"}) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A plan that should be in force is not proven to be
          description: It is failed, degraded or drifted. Its page gives the cause.
      - alert: HoldfastAttemptsNotRecorded
        expr: max(holdfast_plans_unwitnessed{job="holdfast"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The API server does not reach Holdfast's witness
          description: Freezes hold, but nobody is recorded as having tried. Run holdfast doctor.
      - alert: HoldfastImpaired
        expr: max by (kind) (holdfast_problems{job="holdfast"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Holdfast cannot read or write something
          description: Such as its storage, or a kind that it has no rights for. Every page and the log name it.

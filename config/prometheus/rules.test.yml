# promtool test rules config/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: drifting and unreliable fire, keep one identity while the sentence changes, and resolve
    interval: 1m
    external_url: http://prometheus.test
    external_labels: &addresses {monitor_url: http://monitor.test, grafana_url: http://grafana.test}
    input_series:
      - &answering {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 0+60x600}
      - series: flare_alert{alert="FlareModelDrifting",instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",owner="ops",explanation="Monday's."}
        values: _ _ 1 1 stale
      - series: flare_alert{alert="FlareModelDrifting",instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",owner="ops",explanation="Tuesday's."}
        values: _ _ _ _ 1 1 stale
      - series: flare_alert{alert="FlareModelUnreliable",instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",owner="ops",explanation="Tuesday's."}
        values: _ 1 1 1 1 1 1 stale
    alert_rule_test:
      - {eval_time: 0m, alertname: FlareModelUnreliable}
      - {eval_time: 1m, alertname: FlareModelDrifting}
      - eval_time: 2m
        alertname: FlareModelDrifting
        exp_alerts:
          - exp_labels: &series {model: 'a "b"\<i>', event: M1+, lead: 1, scope: region, owner: ops, severity: critical}
            exp_annotations:
              summary: &summary a "b"\<i> M1+ (day 1, regions) is drifting
              description: Monday's.
              runbook_url: &runbook http://prometheus.test/user/runbooks.html#flaremodeldrifting
              page_url: &page http://monitor.test/series?model=a+%22b%22%5C%3Ci%3E&event=M1%2B&lead=1&scope=region
              dashboard_url: &dashboard http://grafana.test/d/flare-model?var-model=a+%22b%22%5C%3Ci%3E&var-event=M1%2B&var-lead=1&var-scope=region
      - eval_time: 4m
        alertname: FlareModelDrifting
        exp_alerts:
          - exp_labels: *series
            exp_annotations: {summary: *summary, description: Tuesday's., runbook_url: *runbook, page_url: *page, dashboard_url: *dashboard}
      - {eval_time: 6m, alertname: FlareModelDrifting}
      - eval_time: 6m
        alertname: FlareModelUnreliable
        exp_alerts:
          - exp_labels: {model: 'a "b"\<i>', event: M1+, lead: 1, scope: region, owner: ops, severity: warning}
            exp_annotations:
              summary: a "b"\<i> M1+ (day 1, regions) is unreliable
              description: Tuesday's.
              runbook_url: http://prometheus.test/user/runbooks.html#flaremodelunreliable
              page_url: *page
              dashboard_url: *dashboard
      - {eval_time: 7m, alertname: FlareModelUnreliable}

  - name: a fault that the monitor does not send, such as an old archive's, pages nobody
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_drifting{instance="a",model="m"}', values: 1x90}
      - {series: 'flare_shifted{instance="a",model="m"}', values: 1x90}
      - {series: 'flare_repeated_forecasts{instance="a",model="m"}', values: 99x90}
      - {series: 'flare_model_stale{instance="a",model="m"}', values: 1x90}
    promql_expr_test:
      - {eval_time: 90m, expr: 'count_over_time(ALERTS{model="m"}[90m])'}

  - name: a missed scrape and an hour's outage neither resolve an alert nor lose its sentence
    interval: 1m
    input_series:
      - {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 1 1 stale 1 stale _x60 1x5}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="m",explanation="Why."}', values: 1 1 stale 1 stale _x60 1 stale}
    promql_expr_test:
      - eval_time: 70m
        expr: sum(count_over_time(ALERTS{alertname="FlareModelDrifting",alertstate="firing"}[2h]))
        exp_samples: [{value: 66}]  # each of minutes 0 to 65
      - eval_time: 60m
        expr: count(flare:held{explanation="Why."})
        exp_samples: &one [{value: 1}]

  - name: two replicas give one alert, and the one with an old snapshot is not believed
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_snapshot_timestamp_seconds{instance="b"}', values: 1 61 121x9}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="m"}', values: 1x4 stale}
      - {series: 'flare_alert{instance="b",alert="FlareModelDrifting",model="m"}', values: 1x9}
    promql_expr_test:
      - {eval_time: 4m, expr: 'count(count_over_time(ALERTS{alertname="FlareModelDrifting"}[5m]))', exp_samples: *one}
      - {eval_time: 5m, expr: 'count(ALERTS{alertname="FlareModelDrifting"})'}

  - name: a backfill starts no alert and ends none, and is reported if it lasts
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_backfill_pieces{instance="a"}', values: _ _ 50x400 stale}
      - {series: 'flare_alerts_held{instance="a"}', values: 0 0 1x400 0x20}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="passing"}', values: _ _ _ 1x100 stale}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="lasting"}', values: 1 1 1 stale _x100 1x320}
    promql_expr_test:
      - {eval_time: 7h, expr: 'count_over_time(ALERTS{model="passing"}[8h])'}
      - {eval_time: 7h, expr: 'sum(count_over_time(ALERTS{model="lasting"}[8h]))', exp_samples: [{value: 421}]}
      - {eval_time: 5h, expr: &backfill 'count(ALERTS{alertname="FlareBackfillStuck",alertstate="firing"})'}
      - {eval_time: 6h30m, expr: *backfill, exp_samples: *one}
      - {eval_time: 7h, expr: *backfill}
    alert_rule_test:
      - eval_time: 6h30m
        alertname: FlareBackfillStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A backfill has run for 6 hours
              description: Until it ends, no alert on a public model or a feed starts or clears.
              runbook_url: /user/runbooks.html#flarebackfillstuck
              page_url: /
              dashboard_url: /d/flare-pipeline

  - name: during a backfill, a live model's alert starts and ends while the others stand
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_alerts_held{instance="a"}', values: 0 0 1x20}
      - {series: 'flare_model_alerts_live{instance="a",model="ours"}', values: 1x22}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="ours"}', values: _x5 1x4 stale}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="passing"}', values: _x5 1x4 stale}
      - {series: 'flare_alert{instance="a",alert="FlareModelDrifting",model="lasting"}', values: 1 1 1 stale}
    promql_expr_test:
      - eval_time: 20m
        expr: sum by (model) (count_over_time(ALERTS{alertname="FlareModelDrifting"}[1h]))
        exp_samples: [{labels: '{model="ours"}', value: 5}, {labels: '{model="lasting"}', value: 21}]

  - name: stuck and shifted each have their own sentence, and a shift is of the lowest severity
    interval: 1m
    external_url: http://prometheus.test
    external_labels: *addresses
    input_series:
      - *answering
      - {series: 'flare_alert{instance="a",alert="FlareModelStuck",model="m",event="M1+",lead="1",scope="disk",explanation="One value."}', values: _ 1 1 stale}
      - {series: 'flare_alert{instance="a",alert="FlareModelShifted",model="m",event="M1+",lead="1",scope="disk",explanation="Lower than usual."}', values: _ _ 1 1 stale}
    alert_rule_test:
      - {eval_time: 0m, alertname: FlareModelStuck}
      - {eval_time: 1m, alertname: FlareModelShifted}
      - eval_time: 2m
        alertname: FlareModelStuck
        exp_alerts:
          - exp_labels: {model: m, event: M1+, lead: 1, scope: disk, severity: warning}
            exp_annotations:
              summary: m M1+ (day 1) is stuck on one value
              description: One value.
              runbook_url: http://prometheus.test/user/runbooks.html#flaremodelstuck
              page_url: &m_page http://monitor.test/series?model=m&event=M1%2B&lead=1&scope=disk
              dashboard_url: &m_dashboard http://grafana.test/d/flare-model?var-model=m&var-event=M1%2B&var-lead=1&var-scope=disk
      - eval_time: 2m
        alertname: FlareModelShifted
        exp_alerts:
          - exp_labels: {model: m, event: M1+, lead: 1, scope: disk, severity: info}
            exp_annotations:
              summary: m M1+ (day 1) has shifted
              description: Lower than usual.
              runbook_url: http://prometheus.test/user/runbooks.html#flaremodelshifted
              page_url: *m_page
              dashboard_url: *m_dashboard
      - {eval_time: 3m, alertname: FlareModelStuck}
      - {eval_time: 4m, alertname: FlareModelShifted}

  - name: a stale model or series is named, but not for the minutes that a first cycle takes
    interval: 1m
    external_url: http://prometheus.test
    external_labels: *addresses
    input_series:
      - *answering
      - {series: 'flare_alert{instance="a",alert="FlareModelStale",model="m",owner="ops",explanation="All of it."}', values: 1x20 stale _x7 1x70 stale}
      - {series: 'flare_alert{instance="a",alert="FlareModelStale",model="m",event="M1+",lead="1",scope="disk",owner="ops",explanation="One series."}', values: _x90 1x70 stale}
    alert_rule_test:
      - {eval_time: 20m, alertname: FlareModelStale}
      - eval_time: 95m
        alertname: FlareModelStale
        exp_alerts:
          - exp_labels: {model: m, owner: ops, severity: warning}
            exp_annotations:
              summary: m has stopped forecasting
              description: All of it.
              runbook_url: http://prometheus.test/user/runbooks.html#flaremodelstale
              page_url: &fleet http://monitor.test/
              dashboard_url: &pipeline http://grafana.test/d/flare-pipeline
      - {eval_time: 105m, alertname: FlareModelStale}
      - eval_time: 155m
        alertname: FlareModelStale
        exp_alerts:
          - exp_labels: {model: m, event: M1+, lead: 1, scope: disk, owner: ops, severity: warning}
            exp_annotations:
              summary: m M1+ (day 1) has stopped forecasting
              description: One series.
              runbook_url: http://prometheus.test/user/runbooks.html#flaremodelstale
              page_url: *fleet
              dashboard_url: *pipeline

  - name: one stale feed of flares, then all of them
    interval: 1m
    external_url: http://prometheus.test
    external_labels: *addresses
    input_series:
      - *answering
      - {series: 'flare_alert{instance="a",alert="FlareFeedStale",feed="first",kind="flares",explanation="Old."}', values: _x10 1x99 stale}
      - {series: 'flare_alert{instance="a",alert="FlareObservationsStopped",explanation="None."}', values: _x60 1x49 stale}
    alert_rule_test:
      - {eval_time: 30m, alertname: FlareFeedStale}
      - eval_time: 55m
        alertname: FlareFeedStale
        exp_alerts:
          - exp_labels: {feed: first, kind: flares, severity: warning}
            exp_annotations:
              summary: The feed first is stale
              description: Old.
              runbook_url: http://prometheus.test/user/runbooks.html#flarefeedstale
              page_url: *fleet
              dashboard_url: *pipeline
      - {eval_time: 80m, alertname: FlareObservationsStopped}
      - eval_time: 100m
        alertname: FlareObservationsStopped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No flare observations are arriving
              description: None.
              runbook_url: http://prometheus.test/user/runbooks.html#flareobservationsstopped
              page_url: *fleet
              dashboard_url: *pipeline
      - {eval_time: 115m, alertname: FlareFeedStale}
      - {eval_time: 115m, alertname: FlareObservationsStopped}

  - name: down only when every replica is, for longer than a restart
    interval: 1m
    input_series:
      - {series: 'up{job="flare-monitor",instance="a"}', values: 0x40}
      - {series: 'up{job="flare-monitor",instance="b"}', values: 1x9 0 0 1x7 0x9 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: &down 'count(ALERTS{alertname="FlareMonitorDown",alertstate="firing"})'}
      - {eval_time: 11m, expr: *down}
      - {eval_time: 26m, expr: *down, exp_samples: *one}
      - {eval_time: 30m, expr: *down}
    alert_rule_test:
      - eval_time: 26m
        alertname: FlareMonitorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: flare-monitor is down
              description: No replica has answered Prometheus for 5 minutes. Alerts on models stay as they last were.
              runbook_url: /user/runbooks.html#flaremonitordown
              dashboard_url: /d/flare-pipeline

  - name: down when there is no target at all
    interval: 1m
    input_series: [{series: 'up{job="other"}', values: 1x9}]
    promql_expr_test:
      - {eval_time: 6m, expr: *down, exp_samples: *one}

  - name: the database goes away for half an hour, during which a scrape is missed
    interval: 1m
    input_series:
      - {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 0+60x10 600x18 stale 600x8 2400+60x9}
    promql_expr_test:
      - {eval_time: 20m, expr: &away 'count(ALERTS{alertname="FlareDatabaseAway",alertstate="firing"})'}
      - {eval_time: 27m, expr: *away, exp_samples: *one}
      - {eval_time: 31m, expr: *away, exp_samples: *one}
      - {eval_time: 41m, expr: *away}
    alert_rule_test:
      - eval_time: 27m
        alertname: FlareDatabaseAway
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: flare-monitor cannot read its database
              description: No replica has read the database for 15 minutes. The figures served are old, and nothing new is stored.
              runbook_url: /user/runbooks.html#flaredatabaseaway
              page_url: /
              dashboard_url: /d/flare-pipeline

  - name: cycles stop succeeding, and start again
    interval: 1m
    input_series:
      - {series: 'flare_cycle_interval_seconds{instance="a"}', values: 900x200}
      - {series: 'flare_cycle_last_success_timestamp_seconds{instance="a"}', values: 0+60x60 3600x98 9600+60x40}
    promql_expr_test:
      - {eval_time: 120m, expr: &cycle 'count(ALERTS{alertname="FlareCycleFailing",alertstate="firing"})'}
      - {eval_time: 140m, expr: *cycle, exp_samples: *one}
      - {eval_time: 161m, expr: *cycle}
    alert_rule_test:
      - eval_time: 140m
        alertname: FlareCycleFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: flare-monitor's cycle is failing
              description: The monitor answers, but its cycles are not completing, so nothing new is scored.
              runbook_url: /user/runbooks.html#flarecyclefailing
              page_url: /
              dashboard_url: /d/flare-pipeline

  - name: no cycle has ever succeeded, which is a fault only once the backfill is over
    interval: 1m
    input_series:
      - {series: 'flare_cycle_interval_seconds{instance="a"}', values: 900x100}
      - {series: 'flare_backfill_pieces{instance="a"}', values: 9x59 stale}
    promql_expr_test:
      - {eval_time: 59m, expr: *cycle}
      - {eval_time: 95m, expr: *cycle, exp_samples: *one}

  - name: a monitor that is down is not also blamed on its database or its cycle
    interval: 1m
    input_series:
      - {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 0+60x10 stale}
      - {series: 'flare_cycle_interval_seconds{instance="a"}', values: 900x10 stale}
      - {series: 'flare_cycle_last_success_timestamp_seconds{instance="a"}', values: 0x10 stale}
    promql_expr_test:
      - {eval_time: 2h, expr: 'count_over_time(ALERTS{alertname!="FlareMonitorDown",alertstate="firing"}[2h])'}

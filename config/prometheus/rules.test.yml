# promtool test rules config/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: drifting and unreliable fire, keep one identity while the sentence changes, and resolve
    interval: 1m
    external_url: http://prometheus.test
    external_labels: {monitor_url: http://monitor.test, grafana_url: http://grafana.test}
    input_series:
      - &answering {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 0+60x600}
      - series: flare_notify{instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",owner="ops"}
        values: 1x9
      - series: flare_drifting{instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region"}
        values: 0 0 1 1 1 1 0 0 0
      - series: flare_unreliable{instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region"}
        values: 0 1 1 1 1 1 1 0 0
      - series: flare_alert_info{instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",explanation="Monday's."}
        values: _ 1 1 1 stale
      - series: flare_alert_info{instance="a",model="a \"b\"\\<i>",event="M1+",lead="1",scope="region",explanation="Tuesday's."}
        values: _ _ _ _ 1 1 1 stale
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

  - name: a model that is only watched, or an old archive, pages nobody
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_notify{instance="a",model="m"}', values: 0x90}
      - {series: 'flare_model_notify{instance="a",model="m"}', values: 0x90}
      - {series: 'flare_drifting{instance="a",model="m"}', values: 1x90}
      - {series: 'flare_unreliable{instance="a",model="m"}', values: 1x90}
      - {series: 'flare_repeated_forecasts{instance="a",model="m"}', values: 99x90}
      - {series: 'flare_model_stale{instance="a",model="m"}', values: 1x90}
    promql_expr_test:
      - {eval_time: 90m, expr: 'count_over_time(ALERTS{model="m"}[90m])'}

  - name: a missed scrape and an hour's outage neither resolve an alert nor lose its sentence
    interval: 1m
    input_series:
      - {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: &broken 1 1 stale 1 stale _x60 1x5}
      - {series: 'flare_notify{instance="a",model="m"}', values: *broken}
      - {series: 'flare_drifting{instance="a",model="m"}', values: 1 1 stale 1 stale _x60 1 0x4}
      - {series: 'flare_alert_info{instance="a",model="m",explanation="Why."}', values: 1 1 stale 1 stale _x60 1 stale}
    promql_expr_test:
      - eval_time: 70m
        expr: sum(count_over_time(ALERTS{alertname="FlareModelDrifting",alertstate="firing"}[2h]))
        exp_samples: [{value: 66}]  # each of minutes 0 to 65
      - eval_time: 60m
        expr: count(flare:held{explanation="Why."})
        exp_samples: &one [{value: 1}]

  - name: a series that the monitor no longer has is not held
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_notify{instance="a",model="m"}', values: 1 1 stale}
      - {series: 'flare_drifting{instance="a",model="m"}', values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 1m, expr: &drifts 'count(ALERTS{alertname="FlareModelDrifting"})', exp_samples: *one}
      - {eval_time: 2m, expr: *drifts}

  - name: two replicas give one alert, and the one with an old snapshot is not believed
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_snapshot_timestamp_seconds{instance="b"}', values: 1 61 121x9}
      - {series: 'flare_notify{instance="a",model="m"}', values: 1x9}
      - {series: 'flare_notify{instance="b",model="m"}', values: 1x9}
      - {series: 'flare_drifting{instance="a",model="m"}', values: 1x4 0x4}
      - {series: 'flare_drifting{instance="b",model="m"}', values: 1x9}
    promql_expr_test:
      - {eval_time: 4m, expr: 'count(count_over_time(ALERTS{alertname="FlareModelDrifting"}[5m]))', exp_samples: *one}
      - {eval_time: 5m, expr: *drifts}

  - name: a backfill starts no alert and ends none, and is reported if it lasts
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_backfill_pieces{instance="a"}', values: _ _ 50x400 stale}
      - {series: 'flare_notify{instance="a",model="passing"}', values: 1x420}
      - {series: 'flare_drifting{instance="a",model="passing"}', values: 0 0 0 1x100 0x320}
      - {series: 'flare_notify{instance="a",model="lasting"}', values: 1x420}
      - {series: 'flare_drifting{instance="a",model="lasting"}', values: 1 1 1 0x100 1x320}
    promql_expr_test:
      - {eval_time: 7h, expr: 'count_over_time(ALERTS{model="passing"}[8h])'}
      - {eval_time: 7h, expr: 'sum(count_over_time(ALERTS{model="lasting"}[8h]))', exp_samples: [{value: 421}]}
      - {eval_time: 5h, expr: &backfill 'count(ALERTS{alertname="FlareBackfillStuck",alertstate="firing"})'}
      - {eval_time: 6h30m, expr: *backfill, exp_samples: *one}
      - {eval_time: 7h, expr: *backfill}

  - name: stuck on one value
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_notify{instance="a",model="m"}', values: 1x3}
      - {series: 'flare_repeated_forecasts{instance="a",model="m"}', values: 14 20 21 1}
    promql_expr_test:
      - {eval_time: 1m, expr: &stuck 'count(ALERTS{alertname="FlareModelStuck",alertstate="firing"})'}
      - {eval_time: 2m, expr: *stuck, exp_samples: *one}
      - {eval_time: 3m, expr: *stuck}

  - name: a stale model, but not for the minutes that a first cycle takes
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_model_notify{instance="a",model="m",owner="ops"}', values: 1x120}
      - {series: 'flare_model_stale{instance="a",model="m"}', values: 1x20 0x8 1x70 0x20}
    promql_expr_test:
      - {eval_time: 20m, expr: &stale 'count(ALERTS{alertname="FlareModelStale",alertstate="firing",owner="ops"})'}
      - {eval_time: 95m, expr: *stale, exp_samples: *one}
      - {eval_time: 105m, expr: *stale}

  - name: one stale feed of flares, then all of them
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_feed_stale{instance="a",feed="first",kind="flares"}', values: 0x9 1x99 0x20}
      - {series: 'flare_feed_stale{instance="a",feed="second",kind="flares"}', values: 0x59 1x49 0x20}
      - {series: 'flare_feed_stale{instance="a",feed="third",kind="forecasts"}', values: 0x130}
      - {series: 'flare_feed_last_success_timestamp_seconds{instance="a",feed="first",kind="flares"}', values: 0+60x130}
      - {series: 'flare_feed_last_success_timestamp_seconds{instance="a",feed="second",kind="flares"}', values: 0+60x130}
    promql_expr_test:
      - {eval_time: 30m, expr: &feeds 'count(ALERTS{alertname="FlareFeedStale",alertstate="firing"})'}
      - {eval_time: 55m, expr: *feeds, exp_samples: *one}
      - {eval_time: 55m, expr: &stopped 'count(ALERTS{alertname="FlareObservationsStopped",alertstate="firing"})'}
      - {eval_time: 100m, expr: *feeds, exp_samples: [{value: 2}]}
      - {eval_time: 100m, expr: *stopped, exp_samples: *one}
      - {eval_time: 115m, expr: *feeds}
      - {eval_time: 115m, expr: *stopped}

  - name: a feed that has never answered is no sign of life
    interval: 1m
    input_series:
      - *answering
      - {series: 'flare_feed_stale{instance="a",feed="first",kind="flares"}', values: 0x60}
    promql_expr_test:
      - {eval_time: 20m, expr: *stopped}
      - {eval_time: 35m, expr: *stopped, exp_samples: *one}

  - name: a feed that cannot be reached is dead after a day, though not yet stale
    interval: 1m
    input_series:
      - {series: 'flare_snapshot_timestamp_seconds{instance="a"}', values: 82800+60x120}
      - {series: 'flare_feed_stale{instance="a",feed="first",kind="flares"}', values: 0x120}
      - {series: 'flare_feed_last_success_timestamp_seconds{instance="a",feed="first",kind="flares"}', values: 0x99 88800x20}
    promql_expr_test:
      - {eval_time: 59m, expr: *stopped}
      - {eval_time: 95m, expr: *stopped, exp_samples: *one}
      - {eval_time: 101m, expr: *stopped}

  - name: with no feeds, as when offline, observations have not stopped
    interval: 1m
    input_series: [*answering]
    promql_expr_test:
      - {eval_time: 1h, expr: *stopped}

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

  - name: cycles stop succeeding, and start again
    interval: 1m
    input_series:
      - {series: 'flare_cycle_interval_seconds{instance="a"}', values: 900x200}
      - {series: 'flare_cycle_last_success_timestamp_seconds{instance="a"}', values: 0+60x60 3600x98 9600+60x40}
    promql_expr_test:
      - {eval_time: 120m, expr: &cycle 'count(ALERTS{alertname="FlareCycleFailing",alertstate="firing"})'}
      - {eval_time: 140m, expr: *cycle, exp_samples: *one}
      - {eval_time: 161m, expr: *cycle}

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

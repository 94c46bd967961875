groups:
  - name: bootcheck
    rules:
      - alert: BootcheckRefusing
        # A series is born at 1, which increase() does not see, so new series count too.
        # The monitor reads the gate's errors from the records, since a gate cannot be scraped everywhere.
        expr: >-
          sum by (code) (
            increase(bootcheck_decisions_total{decision=~"refused|would-refuse", source!="dry-run"}[30m]) > 0
            or (bootcheck_decisions_total{decision=~"refused|would-refuse", source!="dry-run"} unless bootcheck_decisions_total offset 30m)
          ) or max by (code) (bootcheck_machines_faulted_at_gate)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Bootstrap data has the error {{ $labels.code }}
          description: Run `kubectl get bootstraprecords -A` to find the machine.
      - alert: BootcheckNotChecking
        expr: sum(increase(bootcheck_decisions_total{decision="unchecked", source!="dry-run"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Payloads pass unchecked
          description: bootcheck cannot read machines from the API server. Its log has the cause.
      - alert: BootcheckDown
        expr: absent(bootcheck_ready{component="webhook"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No webhook replica is ready
          description: Failing open, payloads pass unchecked. Failing closed, no machine can be created.
      - alert: BootcheckShutOut
        expr: max by (route) (bootcheck_webhook_path{state="unknown"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The webhook may be turning the API server away at {{ $labels.route }}
          description: Its rules are missing, or it may not keep its secret path in them. Run `bootcheck doctor`.
      - alert: BootcheckGateGone
        # A gate that was turned off leaves no target behind, and the webhook no longer asks for one.
        expr: >-
          (
            (max_over_time(bootcheck_ready{component="gate"}[1d]) == 1 and on (job, instance) up)
            or (max_over_time(bootcheck_ready{component="gate"}[1d]) == 1 and on () bootcheck_gate_enabled == 1)
          ) unless on () bootcheck_ready{component="gate"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gate has gone
          description: If it is down, the controller cannot reach Azure. Run `bootcheck doctor`.
      - alert: BootcheckSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(bootcheck_decision_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Decisions take more than a second
          description: The time goes to lookups, so check the API server.
      - alert: BootcheckCertificateExpiring
        expr: min(bootcheck_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A served certificate expires within 14 days
          description: Check its issuer, and the log for a new pair that could not be loaded.
      - alert: BootcheckDroppingWrites
        expr: sum by (kind, reason) (increase(bootcheck_dropped_writes_total[30m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.kind }} was not written ({{ $labels.reason }})
          description: Decisions are not affected, but a record or an event is missing. Look at the log, and at the CRDs.
      - alert: BootcheckRolloutFailing
        expr: max by (rollout_namespace, cluster, kind, rollout, cause) (bootcheck_rollout_failed_machines) > 0
        for: 1m
        labels:
          severity: warning
          namespace: "{{ $labels.rollout_namespace }}"
        annotations:
          summary: >-
            {{ $labels.kind }} {{ $labels.rollout_namespace }}/{{ $labels.rollout }} of cluster {{ $labels.cluster }}
            has {{ $value }} without a node: {{ $labels.cause }}
          # The texts are not among the alert's own labels, so that it stays one alert when they change.
          description: >-
            {{ with printf "bootcheck_rollout_failed_machines{rollout_namespace=%q,kind=%q,rollout=%q,cause=%q}" $labels.rollout_namespace $labels.kind $labels.rollout $labels.cause | query -}}
            {{ with first . }}{{ .Labels.message }} The pattern is {{ .Labels.pattern }}{{ with .Labels.apart }}, and their {{ . }} sets them apart from those that joined{{ end }}.
            {{ .Labels.advice }}{{ end }}{{ end }}
            For more, run `bootcheck diagnose {{ $labels.kind | toLower }}/{{ $labels.rollout }} -n {{ $labels.rollout_namespace }}`.
          runbook_url: docs/causes.md#{{ $labels.cause }}
      - alert: BootcheckRolloutAtRisk
        expr: >-
          max by (rollout_namespace, cluster, kind, rollout, code) (bootcheck_rollout_at_risk)
          unless on (rollout_namespace, kind, rollout) bootcheck_rollout_failed_machines
        for: 15m
        labels:
          severity: warning
          namespace: "{{ $labels.rollout_namespace }}"
        annotations:
          summary: >-
            The next machine of {{ $labels.kind }} {{ $labels.rollout_namespace }}/{{ $labels.rollout }} cannot join: {{ $labels.code }}
          description: Run `bootcheck diagnose {{ $labels.kind | toLower }}/{{ $labels.rollout }} -n {{ $labels.rollout_namespace }}`.
          runbook_url: docs/rules.md#{{ $labels.code }}
      - alert: BootcheckPoolTokenExpired
        # A scale-out sends a fresh token within moments.
        expr: sum(bootcheck_pools_with_expired_token) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A pool lacks nodes, and its scale set holds an expired join token
          description: Run `bootcheck audit -A --tokens` to find it.
      - alert: BootcheckMonitorGone
        expr: max(max_over_time(bootcheck_leader[1d])) >= 0 unless on () bootcheck_leader == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No monitor is at work
          description: Machines that fail go unreported. Look at its pod and its log.
      - alert: BootcheckControllerWithoutGate
        expr: sum(bootcheck_controllers_without_gate) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A controller runs without the gate
          description: Its pod is older than the setting, or was created while the webhook was down. Run `bootcheck doctor`.

# A record with every field of format v1alpha1. Later releases must open it whole, so it never changes.
apiVersion: bootcheck.dev/v1alpha1
kind: BootstrapRecord
metadata: {name: linux-worker, namespace: default}
spec:
  machineRef: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: linux-worker, uid: the-machine}
  secretName: linux-worker
status:
  verdict: fail
  admitted: {bytes: 2170, sha256: c8fde9d2, time: "2026-12-25T03:00:00.5Z", whole: true, secretUID: the-secret, secretResourceVersion: "7"}
  replaced: {bytes: 2100, sha256: 0a1b2c3d, time: "2026-12-25T03:00:00.5Z", vmExisted: false}
  refused: {bytes: 12, sha256: 4e5f6a7b}
  submitted: {bytes: 0, sha256: e3b0c442, time: "2026-12-25T03:00:01Z", forwarded: true}
  sentTokenID: abc123
  findings:
    - {hop: submitted, code: submitted-empty, severity: error, message: The request has empty customData., remedy: Retry.}
    - {hop: admitted, code: a-later-release-s-code, severity: warning, message: Something new., remedy: Upgrade.}

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bootstraprecords.bootcheck.dev
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
  annotations:
    # What was submitted to Azure cannot be observed again, so records outlive an uninstall.
    helm.sh/resource-policy: keep
spec:
  group: bootcheck.dev
  scope: Namespaced
  names: {kind: BootstrapRecord, plural: bootstraprecords, singular: bootstraprecord, shortNames: [bsr]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Verdict, type: string, jsonPath: .status.verdict}
        - {name: Finding, type: string, jsonPath: ".status.findings[0].code"}
        - {name: Admitted, type: integer, jsonPath: .status.admitted.bytes}
        - {name: Submitted, type: integer, jsonPath: .status.submitted.bytes}
        - {name: Forwarded, type: boolean, jsonPath: .status.submitted.forwarded}
        - {name: Admitted-SHA256, type: string, jsonPath: .status.admitted.sha256, priority: 1}
        - {name: Submitted-SHA256, type: string, jsonPath: .status.submitted.sha256, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The length and hash of one machine's bootstrap data at each hop. It never holds the data.
          type: object
          properties:
            spec:
              type: object
              properties:
                machineRef:
                  type: object
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    uid: {type: string}
                secretName: {type: string}
            status:
              type: object
              properties:
                verdict: {type: string, enum: [pass, warn, fail, unknown]}
                admitted:
                  description: The bytes that the webhook last let through.
                  type: object
                  required: [bytes, sha256, time, whole, secretUID, secretResourceVersion]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    whole: {type: boolean, description: Whether they held all that their config declared then.}
                    secretUID: {type: string}
                    secretResourceVersion: {type: string}
                replaced:
                  description: The bytes that were admitted before those.
                  type: object
                  required: [bytes, sha256, time, vmExisted]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    vmExisted: {type: boolean}
                refused:
                  description: The bytes whose refusal by the webhook holds the machine back.
                  type: object
                  required: [bytes, sha256]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                submitted:
                  description: The customData of the last request that the gate saw.
                  type: object
                  required: [bytes, sha256, time, forwarded]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    forwarded: {type: boolean, description: False when the gate refused the request.}
                sentTokenID:
                  description: The public ID of the join token in the last request that Azure accepted.
                  type: string
                findings:
                  description: Worst first.
                  type: array
                  items:
                    type: object
                    required: [hop, code, severity, message, remedy]
                    properties:
                      hop: {type: string, enum: [admitted, submitted]}
                      code: {type: string}
                      severity: {type: string, enum: [error, warning]}
                      message: {type: string}
                      remedy: {type: string}

{{- $shared := include "bootcheck.webhook" (dict "root" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "bootcheck.rulesLabels" . | nindent 4 }}
  annotations: {{- include "bootcheck.webhookAnnotations" . | nindent 4 }}
webhooks:
  - name: secrets.bootcheck.dev
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- $shared | nindent 4 }}
      - name: may-be-bootstrap-data
        expression: >-
          (has(object.data) && ('value' in object.data || 'userData' in object.data))
          || (oldObject != null && has(oldObject.data) && ('value' in oldObject.data || 'userData' in oldObject.data))
          || (has(object.metadata.ownerReferences)
          && object.metadata.ownerReferences.exists(owner, owner.apiVersion.startsWith('bootstrap.cluster.x-k8s.io/')))
      - name: data-changes
        expression: {{ include "bootcheck.changes" "?data" | quote }}
  {{- range $resource, $it := dict "machines" (list "AzureMachine" "?spec") "machinepools" (list "AzureMachinePool" "?spec.?template.?spec") }}
  {{- $spec := last $it }}
  - name: {{ $resource }}.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [{{ $resource }}], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- $shared | nindent 4 }}
      - name: on-azure
        expression: object.{{ $spec }}.?infrastructureRef.?kind.orValue('') == '{{ first $it }}'
      - name: names-a-secret
        expression: object.{{ $spec }}.?bootstrap.?dataSecretName.orValue('') != ''
      - name: secret-name-changes
        expression: {{ include "bootcheck.changes" (print $spec ".?bootstrap.?dataSecretName") | quote }}
  {{- end }}
  {{- range $resource, $spec := dict "machines" "?spec" "machinesets" "?spec.?template.?spec" }}
  - name: openshift-{{ $resource }}.bootcheck.dev
    rules:
      - {apiGroups: [machine.openshift.io], apiVersions: [v1beta1], resources: [{{ $resource }}], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- $shared | nindent 4 }}
      - name: on-azure
        expression: >-
          object.{{ $spec }}.?providerSpec.?value.?kind.orValue('') == 'AzureMachineProviderSpec'
          || object.{{ $spec }}.?providerSpec.?value.?vmSize.hasValue()
      - name: secret-name-changes
        expression: {{ include "bootcheck.changes" (print $spec ".?providerSpec.?value.?userDataSecret.?name") | quote }}
  {{- end }}
  {{- range $resource, $profile := dict "virtualmachines" "?spec" "virtualmachinescalesets" "?spec.?virtualMachineProfile" }}
  - name: {{ $resource }}.bootcheck.dev
    rules:
      - {apiGroups: [compute.azure.com], apiVersions: ["*"], resources: [{{ $resource }}], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- $shared | nindent 4 }}
      - name: has-custom-data
        expression: object.{{ $profile }}.?osProfile.?customData.hasValue()
      - name: custom-data-changes
        expression: {{ include "bootcheck.changes" (print $profile ".?osProfile.?customData") | quote }}
  {{- end }}
  {{- /* Their faults are met again in the Secrets, so an outage must not block them even when the rest fail closed. */}}
  {{- range list
    (list "bootstrap" "kubeadmconfigs" "?spec")
    (list "bootstrap" "kubeadmconfigtemplates" "?spec.?template.?spec")
    (list "controlplane" "kubeadmcontrolplanes" "?spec.?kubeadmConfigSpec")
    (list "controlplane" "kubeadmcontrolplanetemplates" "?spec.?template.?spec.?kubeadmConfigSpec") }}
  - name: {{ index . 1 }}.bootcheck.dev
    rules:
      - {apiGroups: [{{ first . }}.cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [{{ index . 1 }}], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- include "bootcheck.webhook" (dict "root" $ "failurePolicy" "Ignore") | nindent 4 }}
      - name: written-by-a-person
        expression: oldObject != null || !has(object.metadata.ownerReferences)
      - name: content-changes
        expression: >-
          oldObject == null
          || ['files', 'bootCommands', 'preKubeadmCommands', 'postKubeadmCommands', 'users', 'mounts', 'format', 'ntp',
          'diskSetup', 'ignition', 'clusterConfiguration', 'initConfiguration'].exists(field,
          object.{{ last . }}[?field] != oldObject.{{ last . }}[?field])
          {{- /* The bootstrap controller writes a token into the discovery of each machine's own config. */}}
          || object.{{ last . }}.?joinConfiguration{{ if eq (index . 1) "kubeadmconfigs" }}.?nodeRegistration{{ end }}
          != oldObject.{{ last . }}.?joinConfiguration{{ if eq (index . 1) "kubeadmconfigs" }}.?nodeRegistration{{ end }}
          {{- if eq (index . 1) "kubeadmcontrolplanes" }}
          || object.?spec.?version != oldObject.?spec.?version
          || object.?spec.?machineTemplate != oldObject.?spec.?machineTemplate
          {{- end }}
  {{- end }}
  {{- $spec := "?spec.?template.?spec" }}
  {{- range list "machinedeployments" "machinepools" }}
  - name: {{ . }}-version.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [{{ . }}], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- include "bootcheck.webhook" (dict "root" $ "failurePolicy" "Ignore") | nindent 4 }}
      - name: kubeadm-on-azure
        expression: >-
          object.{{ $spec }}.?infrastructureRef.?kind.orValue('').startsWith('Azure')
          && object.{{ $spec }}.?bootstrap.?configRef.?kind.orValue('').startsWith('KubeadmConfig')
      - name: version-or-template-changes
        expression: >-
          {{ include "bootcheck.changes" (print $spec ".?version") }}
          || object.{{ $spec }}.?bootstrap.?configRef.?name != oldObject.{{ $spec }}.?bootstrap.?configRef.?name
          || object.{{ $spec }}.?infrastructureRef.?name != oldObject.{{ $spec }}.?infrastructureRef.?name
          || object.{{ $spec }}.?failureDomain != oldObject.{{ $spec }}.?failureDomain
          || object.?spec.?failureDomains != oldObject.?spec.?failureDomains
      {{- if eq . "machinepools" }}
      - name: not-a-new-secret
        expression: >-
          object.{{ $spec }}.?bootstrap.?dataSecretName.orValue('') == ''
          || !({{ include "bootcheck.changes" (print $spec ".?bootstrap.?dataSecretName") }})
      {{- end }}
  {{- end }}
  - name: clusterclasses.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [clusterclasses], operations: [CREATE, UPDATE], scope: Namespaced}
    {{- include "bootcheck.webhook" (dict "root" $ "failurePolicy" "Ignore") | nindent 4 }}
      - name: has-patches
        expression: object.?spec.?patches.hasValue()
      - name: patches-change
        expression: {{ include "bootcheck.changes" "?spec.?patches" | quote }}

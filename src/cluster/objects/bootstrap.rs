//! Secrets, and the configs and templates from which they are rendered.

use serde::Deserialize;
use serde_json::Value;

use super::{ObjectRef, Templated, owning_machine};
use crate::cluster::Object;
use crate::judge::kubeadm::ConfigSpec;
use crate::judge::{Declared, Payload, Provider};
use crate::lenient::Lenient;
use crate::model::kind::{self, BOOTSTRAP, CONTROL_PLANE, group_of};
use crate::model::{CLUSTER_LABEL, Config, Data, Secret, Template};

pub fn secret(object: &Object) -> Option<Secret> {
    if !object.is(kind::SECRET) {
        return None;
    }
    let data = |plain: &Option<Value>, encoded: &Option<Value>| match (plain, encoded) {
        (Some(text), _) => Data::Bytes(Payload::new(text.as_str().unwrap_or_default().to_owned())),
        (None, None) => Data::Missing,
        // Go writes an empty value that it holds as nil.
        (None, Some(Value::Null)) => Data::Bytes(Payload::new("")),
        (None, Some(text)) => text.as_str().map_or(Data::NotBase64, Data::from_base64),
    };
    let rendered_by = object.owners().filter(|owner| group_of(&owner.api_version) == BOOTSTRAP).find_map(|owner| {
        let provider = Provider::of_kind(&owner.kind)?;
        provider.stores_payload_in(&owner.name, object.name()).then_some((provider, owner))
    });
    Some(Secret {
        id: object.identity(),
        resource_version: object.metadata.resource_version.clone().unwrap_or_default(),
        created: object.created(),
        last_written: object.last_written(),
        cluster: object.label(CLUSTER_LABEL),
        ignored: object.ignored(),
        rendered_by,
        has_owner: object.metadata.owner_references.as_ref().is_some_and(|owners| !owners.is_empty()),
        value: data(&object.string_data.value, &object.data.value),
        user_data: data(&object.string_data.user_data, &object.data.user_data),
    })
}

pub fn config(object: &Object) -> Option<Config> {
    let provider = Provider::of_kind(&object.kind).filter(|provider| object.is(kind::config_of(provider)))?;
    Some(Config {
        provider,
        name: object.name().to_owned(),
        uid: object.uid(),
        machine: owning_machine(object),
        declared: Declared::of(provider, &object.spec()),
        ignored: object.ignored(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ControlPlaneSpec {
    kubeadm_config_spec: ConfigSpec,
    machine_template: Lenient<MachineTemplate>,
}

/// v1beta2 moved the reference under `spec`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MachineTemplate {
    infrastructure_ref: Lenient<ObjectRef>,
    spec: Option<Box<MachineTemplate>>,
}

pub fn template(object: &Object) -> Option<Template> {
    let group = group_of(&object.api_version);
    let of_control_plane = |spec: ControlPlaneSpec| {
        let template = &spec.machine_template;
        let infra = template.infrastructure_ref.get().or_else(|| template.spec.as_ref()?.infrastructure_ref.get());
        (spec.kubeadm_config_spec, infra)
    };
    let (path, (spec, infra)) = match (group, object.kind.as_str()) {
        (BOOTSTRAP, "KubeadmConfig") => ("spec", (object.spec(), None)),
        (BOOTSTRAP, "KubeadmConfigTemplate") => {
            ("spec.template.spec", (object.spec::<Templated<_>>().template.spec, None))
        }
        (CONTROL_PLANE, "KubeadmControlPlane") => ("spec.kubeadmConfigSpec", of_control_plane(object.spec())),
        (CONTROL_PLANE, "KubeadmControlPlaneTemplate") => {
            ("spec.template.spec.kubeadmConfigSpec", of_control_plane(object.spec::<Templated<_>>().template.spec))
        }
        _ => return None,
    };
    let is_control_plane = group == CONTROL_PLANE || spec.init_configuration.is_some();
    Some(Template { id: object.identity(), path, spec, is_control_plane, infra, ignored: object.ignored() })
}

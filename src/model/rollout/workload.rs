//! What a workload cluster holds for the nodes that join it with kubeadm.

#[derive(Clone, Default)]
pub struct Workload {
    /// Each object of kubeadm's that a join needs and that is not there,
    /// such as `ConfigMap kube-public/cluster-info`.
    pub missing: Vec<&'static str>,
    /// That of the ClusterConfiguration in `kubeadm-config`, such as `v1beta4`.
    pub config_api: Option<String>,
}

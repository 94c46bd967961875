//! The gate between CAPZ and Azure.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::client::Client;
use bootcheck_testbed::servers::{Gate, Server};
use bootcheck_testbed::{Account, Fixture, Namespace, sha256, to_base64};
use serde_json::json;

use crate::{
    assert_gate_refused, assert_says, audit, gate_for, guarded, pool, result_of, verdict_of,
    windows, worker,
};

#[test]
fn bytes_that_are_not_the_secret_s_never_reach_azure_and_capz_s_retry_does() {
    let (namespace, _webhook) = guarded("gate");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    for fixture in [
        namespace.install(worker("node")),
        namespace.install(pool("pool")),
    ] {
        let put = |bytes: &[u8]| gate.put(&put_for(&namespace, &fixture, fixture.name(), bytes));
        assert_gate_refused(&put(&fixture.payload()[..900]), "submitted-truncated");
        assert_gate_refused(
            &put(&fixture.with_token("others").payload()),
            "submitted-differs",
        );
        assert_gate_refused(&put(b""), "submitted-empty");
        namespace.record(fixture.name(), |status| {
            status["submitted"]["bytes"] == 0 && status["submitted"]["forwarded"] == false
        });
        assert_eq!(
            verdict_of(&audit(&namespace, &[]), fixture.name()),
            "fail: submitted-empty"
        );

        assert_eq!(put(&fixture.payload()).status, 200);
        namespace.record(fixture.name(), |status| {
            status["verdict"] == "pass" && status["admitted"].is_object()
        });
        let hops = result_of(&audit(&namespace, &[]), fixture.name())["hops"].take();
        let whole = json!({"bytes": fixture.payload().len(), "sha256": sha256(fixture.payload())});
        assert_eq!(
            [&hops["stored"], &hops["admitted"], &hops["submitted"]],
            [&whole; 3]
        );
    }
    assert_eq!(azure.seen().len(), 2);
    assert!(namespace.events().iter().any(|event| {
        event["message"]
            .as_str()
            .unwrap()
            .starts_with("[submitted-empty]")
    }));
}

#[test]
fn a_broken_secret_is_refused_unless_it_may_only_be_older_than_its_config() {
    let namespace = Namespace::new("gate-broken");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let put = |fixture: Fixture| {
        let fixture = namespace.install(fixture);
        gate.put(&put_for(
            &namespace,
            &fixture,
            fixture.name(),
            fixture.payload(),
        ))
    };
    assert_gate_refused(
        &put(Fixture::load("broken/go-template")),
        "template-invalid",
    );
    assert_gate_refused(&put(Fixture::load("broken/empty")), "empty");
    assert_gate_refused(&put(worker("cut").cut_at(900)), "truncated");
    assert_eq!(put(worker("line-end").cut_before("users:")).status, 200);
    let mut ignored = worker("ignored").cut_at(900);
    ignored.machine["metadata"]["annotations"] = json!({"bootcheck.dev/ignore": "truncated"});
    assert_eq!(put(ignored).status, 200);

    let sound = namespace.install(worker("sound"));
    let mut request = put_for(&namespace, &sound, "sound", b"");
    request["body"]["properties"]["osProfile"]["customData"] =
        json!(to_base64(sound.payload())[..1001]);
    assert_gate_refused(&gate.put(&request), "submitted-truncated");
}

#[test]
fn bytes_admitted_just_before_a_rewrite_pass_and_the_record_alone_never_refuses() {
    let (namespace, webhook) = guarded("gate-rewrite");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let first = namespace.install(pool("pool"));
    let put =
        |fixture: &Fixture| gate.put(&put_for(&namespace, fixture, "pool", fixture.payload()));
    namespace.record("pool", |status| status["verdict"] == "pass");
    namespace
        .write("replace", &first.with_token("second").secret)
        .passed();
    namespace.record("pool", |status| status["replaced"].is_object());
    assert_eq!(put(&first).status, 200);
    namespace.record("pool", |status| {
        status["verdict"] == "warn" && status["findings"][0]["code"] == "submitted-differs"
    });

    drop(webhook);
    namespace
        .write("replace", &first.with_token("unseen").secret)
        .passed();
    assert_eq!(put(&first.with_token("unseen")).status, 200);
    namespace.record("pool", |status| status["sentTokenID"] == "unseen");
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "pool"),
        "warn: changed-after-release"
    );
}

#[test]
fn bytes_from_before_several_quick_rotations_pass() {
    let (namespace, webhook) = guarded("gate-rotations");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let first = namespace.install(pool("pool"));
    let rotations = ["second", "third3", "fourth"].map(|token| first.with_token(token));
    for rotated in &rotations {
        namespace
            .plane
            .patch(&rotated.secret, json!({"data": rotated.secret["data"]}));
    }
    webhook.wait_for_writes();
    let put =
        |fixture: &Fixture| gate.put(&put_for(&namespace, fixture, "pool", fixture.payload()));
    assert_eq!(
        [&first, &rotations[0], &rotations[1], &rotations[2]].map(|it| put(it).status),
        [200; 4]
    );
    assert_gate_refused(&put(&first.with_token("never1")), "submitted-differs");
}

#[test]
fn a_command_that_moves_after_rendering_is_no_cut() {
    let namespace = Namespace::new("gate-moved");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let fixture = namespace.install(worker("node"));
    let spec = &fixture.config["spec"];
    let all = [&spec["preKubeadmCommands"], &spec["postKubeadmCommands"]]
        .map(|list| list.as_array().unwrap().clone());
    namespace.plane.patch(
        &fixture.config,
        json!({"spec": {"preKubeadmCommands": all.concat(), "postKubeadmCommands": null}}),
    );
    assert_eq!(
        gate.put(&put_for(&namespace, &fixture, "node", fixture.payload()))
            .status,
        200
    );
}

#[test]
fn an_openshift_windows_script_is_judged_as_powershell() {
    let namespace = Namespace::new("gate-powershell");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let script = [0xFEFF]
        .into_iter()
        .chain("#ps1_sysnative\nWrite-Output 'joining'\n".encode_utf16())
        .flat_map(u16::to_le_bytes);
    let mut request = put_for(
        &namespace,
        &windows("winworker"),
        "winworker",
        script.collect::<Vec<_>>(),
    );
    assert_gate_refused(&gate.put(&request), "encoding-invalid");
    request["body"]["properties"]["osProfile"]["windowsConfiguration"]["additionalUnattendContent"] = json!([{
        "settingName": "FirstLogonCommands",
        "content": "<CommandLine>cmd /c \"copy C:\\AzureData\\CustomData.bin C:\\init.ps1\"</CommandLine>",
    }]);
    assert_eq!(gate.put(&request).status, 200);
}

#[test]
fn shortened_windows_names_are_traced_even_when_two_collide() {
    let namespace = Namespace::new("gate-short");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let machines = [
        namespace.install(windows("demo-md-win-aaaaa-x7k2p")),
        namespace.install(windows("demo-md-win-bbbbb-x7k2p").with_token("second")),
    ];
    for fixture in &machines {
        assert_eq!(
            gate.put(&put_for(
                &namespace,
                fixture,
                "demo-md-w-x7k2p",
                fixture.payload()
            ))
            .status,
            200
        );
        namespace.record(fixture.name(), |status| {
            status["submitted"]["sha256"] == sha256(fixture.payload())
        });
    }
    let mut windows_pool = pool("demo-mp-win-0");
    windows_pool.infra["spec"]["template"]["osDisk"]["osType"] = json!("Windows");
    let windows_pool = namespace.install(windows_pool);
    let mut request = put_for(
        &namespace,
        &windows_pool,
        "win-win-0",
        &windows_pool.payload()[..900],
    );
    request["body"]["properties"]["virtualMachineProfile"]["storageProfile"]["osDisk"]["osType"] =
        json!("Windows");
    assert_gate_refused(&gate.put(&request), "submitted-truncated");
}

#[test]
fn equal_names_in_different_clusters_are_told_apart() {
    let [east, west] = ["gate-east", "gate-west"].map(Namespace::new);
    let azure = Azure::accepting();
    let gate = gate_for(&east, &azure);
    let of_east = east.install(worker("twin"));
    let of_west = west.install(worker("twin").with_token("second"));
    let mut untagged = put_for(&west, &of_west, "twin", of_east.payload());
    assert_says(gate.put(&untagged).body, "but Secret gate-west/twin holds");
    untagged["body"]["tags"] = json!({});
    assert_gate_refused(&gate.put(&untagged), "submitted-differs");
    assert_eq!(
        gate.put(&put_for(&east, &of_east, "twin", of_east.payload()))
            .status,
        200
    );
    east.record("twin", |status| status["verdict"] == "pass");
    west.record("twin", |status| status["verdict"] == "fail");
}

#[test]
fn with_no_machine_the_payload_is_judged_alone_and_the_gate_says_so() {
    let namespace = Namespace::new("gate-alone");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let fixture = worker("stranger");
    assert_eq!(
        gate.put(&put_for(
            &namespace,
            &fixture,
            "stranger",
            fixture.payload()
        ))
        .status,
        200
    );
    assert_says(
        gate.server.process.log(),
        "judged alone and not compared with its Secret, because no machine has this name",
    );
    let reply = gate.put(&put_for(
        &namespace,
        &fixture,
        "stranger",
        Fixture::load("broken/go-template").payload(),
    ));
    assert_gate_refused(&reply, "template-invalid");
    assert_says(reply.body, "judged alone");

    let mut resize = put_for(&namespace, &pool("pool"), "pool", b"");
    resize["body"]["properties"] = json!({});
    let mut extension = put_for(&namespace, &fixture, "stranger/extensions/a", b"");
    extension["body"]["tags"] = json!({});
    assert_eq!(
        [gate.put(&resize).status, gate.put(&extension).status],
        [200, 200]
    );
}

#[test]
fn only_resource_manager_is_decrypted_and_its_certificate_is_verified() {
    let namespace = Namespace::new("gate-tls");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let trusting_azure = Client::new(
        &bootcheck_testbed::pki::CA.pem(),
        Some(gate.server.port),
        None,
    );
    let sign_in = "https://login.microsoftonline.com/token";
    let managers = [
        "https://management.azure.com/a",
        "https://management.chinacloudapi.cn/a",
    ];
    assert_eq!(
        [sign_in, managers[0]].map(|url| trusting_azure.is_ok(url)),
        [true, false]
    );
    assert_eq!(
        [sign_in, managers[0], managers[1]].map(|url| gate.capz.is_ok(url)),
        [false, true, true]
    );

    let kubeconfig = namespace.plane.kubeconfig(Account::Gate);
    let distrustful = Gate::start_with(&kubeconfig, &azure, &[], |command| {
        let other_ca = bootcheck_testbed::process::scratch_file(
            "ca.crt",
            bootcheck_testbed::pki::Authority::default().pem(),
        );
        command
            .env("SSL_CERT_FILE", other_ca)
            .env("NO_PROXY", "localhost");
    });
    let before = azure.seen().len();
    let reply = distrustful.capz.send("GET", managers[0], &[], b"");
    assert_eq!(reply.status, 502);
    assert_says(reply.body, "invalid peer certificate");
    let direct = Client::new(
        &bootcheck_testbed::pki::CA.pem(),
        Some(distrustful.server.port),
        None,
    );
    assert_eq!(
        direct
            .send(
                "GET",
                &format!("https://localhost:{}/readyz", namespace.plane.port),
                &[],
                b""
            )
            .body,
        "ok"
    );
    assert_eq!(azure.seen().len(), before);
}

#[test]
fn warn_mode_forwards_and_records_the_loss() {
    let namespace = Namespace::new("gate-warn");
    let azure = Azure::accepting();
    let gate = Gate::start(
        &namespace.plane.kubeconfig(Account::Gate),
        &azure,
        &["--mode=warn"],
    );
    let fixture = namespace.install(worker("node"));
    assert_eq!(
        gate.put(&put_for(&namespace, &fixture, "node", b"")).status,
        200
    );
    Server::wait_for_writes(&gate.server);
    namespace.give_vm(&fixture);
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "node"),
        "fail: submitted-empty"
    );
}

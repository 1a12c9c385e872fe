//! The release archive and the Debian package.

use crate::harness::{Lab, VKLAP};

#[test]
fn each_package_runs_the_demo_and_has_a_layer_that_the_loader_finds() {
    let lab = Lab::new();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/build.sh");
    lab.command(script).args(["dist", VKLAP]).env("DPKG_DEB_COMPRESSOR_LEVEL", "0").succeeds();
    let unpack = "mkdir home && tar -xf dist/*.tar.gz -C home --strip-components=1 && dpkg-deb -x dist/*.deb system";
    lab.command("sh").args(["-c", unpack]).succeeds();
    // They hold one tree, so what holds for one holds for both.
    lab.command("diff").args(["-r", "home", "system/usr"]).succeeds();
    assert!(lab.read("home/share/bash-completion/completions/vklap").contains("--baseline"));
    lab.command("zcat").args(["home/share/man/man1/vklap-compare.1.gz"]).succeeds().says("threshold");

    let vklap = || lab.command(lab.path("home/bin/vklap"));
    vklap()
        .args("demo -o demo --laps 1 --warmup 0 --frames 1-2 --timing frame".split(' '))
        .succeeds()
        .says("index.html");
    vklap()
        .args(["fixture", "scene", "--frames", "3"])
        .env("XDG_DATA_HOME", lab.path("home/share"))
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_VKLAP_recorder")
        .env("VKLAP_OUTPUT", lab.path("scene.vklap"))
        .succeeds();
    assert_eq!(lab.vklap("info scene.vklap --json").succeeds().json()["complete"], true);
}

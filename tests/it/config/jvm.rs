//! Gradle, Maven and sbt builds.

use serde_json::json;

use super::{add_echoing_program, agent_with_echoing, info, printed, project_names};
use crate::support::Sandbox;

#[test]
fn a_gradle_build_has_its_modules_in_either_language() {
    let groovy = "rootProject.name = 'shop'\r\ninclude 'core',\r\n  ':a:b:c:deep', 'moved' // 'old'\r\n/* include 'old' */\r\n\
                  project(':moved').projectDir = new File(rootDir, 'libs/other')\r\n";
    let kotlin = "rootProject.name = \"shop\"\ninclude(\n  \"core\", // why\n  \":a:b:c:deep\",\n)\ninclude(\"moved\")\n\
                  // include(\"old\")\nproject(\":moved\").projectDir = file(\"$rootDir/libs/other\")\n";
    for (ending, settings) in [("", groovy), (".kts", kotlin)] {
        let sandbox = Sandbox::with_files(&[(&format!("settings.gradle{ending}"), settings)]);
        for module in ["core", "a/b/c/deep", "libs/other", "old", "buildSrc"] {
            sandbox.write(format!("{module}/build.gradle{ending}"), "plugins { id(\"org.jetbrains.kotlin.jvm\") }");
        }
        let mut agent = agent_with_echoing(&sandbox, &["gradle"]);
        assert_eq!(project_names(&mut agent), ["shop", "deep", "core", "other"]);
        assert_eq!(info(&mut agent)["stack"], json!(["java", "gradle"]));
        assert_eq!(info(&mut agent)["availableCommands"], json!(["build", "check", "test"]));
        assert_eq!(agent.ok("project_info", json!({"project": "core"}))["stack"], json!(["kotlin", "gradle"]));
        assert_eq!(printed(&mut agent, "core", "test", &[]), "gradle test");
        add_echoing_program(&sandbox, "gradlew");
        assert_eq!(["shop", "deep"].map(|name| printed(&mut agent, name, "build", &[])), ["gradlew build"; 2]);
    }
}

#[test]
fn a_maven_module_is_built_from_the_top_pom() {
    let pom = |name: &str, modules: &str| {
        format!(
            "\u{feff}<?xml version=\"1.0\"?>\n<project xmlns=\"http://maven.apache.org/POM/4.0.0\">\
             <parent><artifactId>base</artifactId></parent><artifactId>{name}</artifactId>\
             <description>Sells\n  &amp; ships</description><modules>{modules}</modules></project>"
        )
    };
    let sandbox = Sandbox::with_files(&[
        ("pom.xml", &pom("shop", "<module> services </module><!-- <module>old</module> -->")),
        ("services/pom.xml", &pom("services", "<module>api/pom.xml</module>")),
        ("services/api/pom.xml", &pom("shop-api", "")),
        ("old/pom.xml", &pom("old", "")),
        // The wrapper is not executable.
        ("mvnw", "echo mvnw \"$@\""),
    ]);
    let mut agent = sandbox.agent("a");
    assert_eq!(project_names(&mut agent), ["shop", "services", "shop-api"]);
    assert_eq!(info(&mut agent)["stack"], json!(["java", "maven"]));
    assert_eq!(info(&mut agent)["description"], "Sells & ships");
    assert_eq!(printed(&mut agent, "shop", "build", &[]), "mvnw -B package");
    let within_reactor = "mvnw -B -f ../../pom.xml -pl services/api -am -Dsurefire.failIfNoSpecifiedTests=false test";
    assert_eq!(printed(&mut agent, "shop-api", "test", &[]), within_reactor);
}

#[test]
fn gradle_modules_that_code_names_are_found_by_their_build_files() {
    for computed in
        [r#"listOf("b").forEach { include(":libs:$it") }"#, "names.each { include it }", "include 'libs:' + b"]
    {
        let settings = format!("include(\"a\")\n{computed}");
        let sandbox =
            Sandbox::with_files(&[("settings.gradle", &settings), ("a/build.gradle", ""), ("libs/b/build.gradle", "")]);
        assert_eq!(project_names(&mut sandbox.agent("a")), ["app", "a", "b"], "{computed}");
    }
}

#[test]
fn a_pom_is_read_as_maven_reads_it() {
    let top = "<project><name>J&oslash;rn</name><modules><module><!-- first -->a/</module></modules>\
               <subprojects><subproject>b</subproject></subprojects>\
               <profiles><profile><modules><module>slow</module></modules></profile></profiles></project>";
    let sandbox = Sandbox::with_files(&[("pom.xml", top)]);
    for module in ["a", "b", "slow", "unlisted"] {
        sandbox.write(format!("{module}/pom.xml"), "<project/>");
    }
    let mut agent = agent_with_echoing(&sandbox, &["mvn"]);
    assert_eq!(project_names(&mut agent), ["app", "a", "b", "slow"]);
    // The top pom lists this module only in a profile that is off.
    assert_eq!(printed(&mut agent, "slow", "test", &[]), "mvn -B test");
}

#[test]
fn an_sbt_build_is_detected() {
    let sandbox = Sandbox::with_files(&[("build.sbt", "")]);
    let mut agent = agent_with_echoing(&sandbox, &["sbt"]);
    assert_eq!(info(&mut agent)["stack"], json!(["scala", "sbt"]));
    assert_eq!(printed(&mut agent, "app", "test", &[]), "sbt -batch test");
}

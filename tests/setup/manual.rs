//! The manual's examples do what its pages say.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::support::{TOOL, User};

fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The contents of a page's fenced blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(top().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks: Vec<String> = fenced.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())).collect();
    assert!(!blocks.is_empty(), "{page} has no {language} block");
    blocks
}

#[test]
fn the_commands_of_the_readme_and_the_guide_print_what_is_shown() {
    for page in ["README.md", "docs/guide.md"] {
        let mut user = User::new("//- ~/.gitconfig\n[user]\nname = test\nemail = test@example.com").with_servers();
        user.set("PATH", format!("{}:{}", Path::new(TOOL).parent().unwrap().display(), env::var("PATH").unwrap()));
        user.finish(user.command("cp").arg("-r").arg(top().join("examples/sample/.")).arg(".")).exits(0);
        for exchange in blocks(page, "console").iter().flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let printed = user.finish(user.command("bash").args(["-c", &format!("exec 2>&1; {command}")])).stdout;
            // A slow machine also reports progress.
            let printed: Vec<&str> = printed.lines().filter(|line| !line.starts_with("after ")).collect();
            assert_eq!(printed.join("\n"), shown.trim_end(), "{page}: {command}");
        }
    }
}

#[test]
fn the_examples_of_configuration_are_taken() {
    let [settings, checker, project] = &blocks("docs/configuration.md", "toml")[..] else { panic!("a new example") };
    let user = User::new("//- ~/src/shared-crates/lib.rs\n//- notes.txt");
    user.configure(format!("{settings}{checker}"));
    user.write(".lnk-code.toml", project);
    let answer = user.run("diagnostics --json").data();
    assert!(
        answer["gaps"].as_array().unwrap().iter().all(|gap| gap.as_str().unwrap().starts_with("nothing was checked")),
        "{answer}"
    );
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let folders = ["", "docs", "docs/languages", "lnk-bench", "lnk-bench/docs", "packaging"];
    let entries = folders.iter().flat_map(|folder| top().join(folder).read_dir().unwrap());
    let pages: Vec<PathBuf> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref())).collect();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-")
    };
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (path, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

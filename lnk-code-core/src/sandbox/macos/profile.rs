//! Writes a policy as a Seatbelt profile.
//!
//! A path enters as a parameter, never as text, so no file name can add a rule. Seatbelt matches real paths, which is
//! what a policy holds.

use std::ffi::OsString;
use std::path::Path;

use crate::sandbox::policy::Policy;

const BASE: &str = include_str!("base.sb");

pub(super) struct Profile {
    text: String,
    /// Each is `-DNAME=PATH`.
    definitions: Vec<OsString>,
}

impl Profile {
    pub(super) fn new(policy: &Policy) -> Profile {
        let mut profile = Profile { text: BASE.to_owned(), definitions: Vec::new() };
        // Each filter adds to the time that a profile takes to compile.
        let is_inside_another = |path: &Path| path.parent().is_some_and(|parent| policy.can_read(parent));
        for path in policy.read.iter().chain(&policy.sought).filter(|path| !is_inside_another(path)) {
            let path = profile.define(path);
            profile.text += &format!("(allow file-read* file-map-executable (subpath {path}))\n");
        }
        let writable: Vec<String> = policy.write.iter().map(|path| profile.define(path)).collect();
        for path in &writable {
            profile.text += &format!("(allow file-read* file-map-executable file-write* (subpath {path}))\n");
        }
        // The last rule that matches wins. A root that could be removed could be replaced by a link to anywhere.
        for path in &writable {
            profile.text += &format!("(deny file-write-unlink (literal {path}))\n");
        }
        profile
    }

    /// The options of `sandbox-exec` that apply it.
    pub(super) fn into_arguments(self) -> Vec<OsString> {
        ["-p".into(), self.text.into()].into_iter().chain(self.definitions).collect()
    }

    /// Gives the expression that stands for `path`.
    fn define(&mut self, path: &Path) -> String {
        let name = format!("PATH_{}", self.definitions.len());
        let mut definition = OsString::from(format!("-D{name}="));
        definition.push(path);
        self.definitions.push(definition);
        format!("(param \"{name}\")")
    }
}

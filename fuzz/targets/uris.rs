//! Any URI gives a plain absolute path or none, and any path comes back from its URI as it went.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use lnk_code_core::fuzzing::{path_of, uri_of};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_name = |part: &Component| matches!(part, Component::Normal(_));
    if let Some(path) = path_of(&String::from_utf8_lossy(bytes)) {
        assert!(path.is_absolute() && path.components().skip(1).all(|part| is_name(&part)), "{path:?}");
    }
    let names = Path::new(OsStr::from_bytes(bytes)).components().filter(is_name);
    let path: PathBuf = [Component::RootDir].into_iter().chain(names).collect();
    assert_eq!(path_of(&uri_of(&path)), Some(path));
});

//! Paths to `file:` URIs and back. Servers write one URI in many ways, so only decoded paths are ever compared.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use url::Url;

use crate::base::limits::PATH_BYTES;
use crate::base::path::normalize;

/// `Url::from_file_path` leaves brackets bare, which strict servers refuse.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// What `Url` would drop, change, or take for the end of the path, if a server left it bare.
const MISREAD: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?').add(b'\\').add(b'|');

pub(crate) fn from_path(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

/// The absolute path that a `file:` URI names, with no `.` or `..` left in it.
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    if uri.len() > 4 * PATH_BYTES {
        return None;
    }
    let url = Url::parse(&utf8_percent_encode(uri, MISREAD).to_string()).ok().filter(|url| url.scheme() == "file")?;
    // `to_file_path` takes a name such as `c:` for a drive, so the decoding is done here.
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(url.path()).collect();
    url.host().is_none().then(|| normalize(Path::new(std::ffi::OsStr::from_bytes(&bytes))))
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    #[test]
    fn any_path_comes_back_as_it_went() {
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut path = PathBuf::from("/");
            for _ in 0..random.usize(1..5) {
                let name = (0..random.usize(0..8)).map(|_| random.u8(1..)).filter(|&byte| byte != b'/');
                path.push(OsString::from_vec(std::iter::once(b'x').chain(name).collect()));
            }
            let uri = from_path(&path);
            assert!(uri.parse::<lsp_types::Uri>().is_ok(), "seed {seed}: {uri}");
            assert_eq!(to_path(&uri), Some(path), "seed {seed}");
        }
    }

    #[test]
    fn servers_may_leave_characters_bare() {
        assert_eq!(to_path("file:///app/[id]/é +@(x).ts"), Some("/app/[id]/é +@(x).ts".into()));
        assert_eq!(to_path("file:///c|/c#?\\\t.cs "), Some("/c|/c#?\\\t.cs ".into()));
    }

    #[test]
    fn only_local_files_are_paths_and_dots_are_resolved() {
        assert_eq!(to_path("untitled:/a/b"), None);
        assert_eq!(to_path("file://elsewhere/a"), None);
        assert_eq!(to_path("file:///project/a%2F..%2F..%2Fsecret"), Some("/secret".into()));
    }
}

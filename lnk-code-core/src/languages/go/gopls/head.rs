//! The start of a Go file, up to its first declaration: what decides which packages are loaded.

use crate::base::text::fingerprint;

pub(super) fn fingerprint_of(text: &str) -> u64 {
    let lines: Vec<&str> = text.lines().collect();
    // A comment above the imports may hold lines that look like declarations.
    let is_import = |line: &&str| ["package", "import"].iter().any(|word| line.trim_start().starts_with(word));
    let last_import = lines.iter().rposition(is_import).unwrap_or_default();
    let declares = |line: &&&str| ["func ", "type ", "var ", "const "].iter().any(|word| line.starts_with(word));
    let length = last_import + lines[last_import..].iter().take_while(|line| !declares(line)).count();
    let embeds: Vec<_> = lines.iter().filter(|line| line.contains("go:embed")).collect();
    fingerprint((&lines[..length], embeds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edit_of_what_is_loaded_changes_the_head() {
        let text = "/*\nfunc Example() {}\n*/\npackage a\n\nimport (\n\t\"os\"\n)\n\nfunc F() {}\n";
        let changes = |old: &str, new: &str| fingerprint_of(&text.replace(old, new)) != fingerprint_of(text);
        assert!(!changes("F() {}", "F(x int) {}"));
        assert!(changes("os", "io"));
        assert!(changes("/*", "//go:build linux\n/*"));
        assert!(changes("F() {}", "F() {}\n//go:embed a.txt\nvar a string"));
    }
}

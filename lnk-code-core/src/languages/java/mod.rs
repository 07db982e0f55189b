//! Java.

mod jdtls;

use crate::extension::{AdapterKind, Language, LanguageEntry};

pub(super) struct Java(pub(super) LanguageEntry);

impl Language for Java {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[jdtls::KIND]
    }
}

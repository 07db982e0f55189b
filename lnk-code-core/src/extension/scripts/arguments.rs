//! The words of a command line.

/// The arguments of one run of a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Arguments(pub(crate) Vec<String>);

impl Arguments {
    pub(crate) fn has(&self, flags: &[&str]) -> bool {
        self.0.iter().any(|word| flags.contains(&word.as_str()))
    }

    /// The values of an option, each after a space or an `=`, or straight after a short option.
    pub(crate) fn values(&self, flags: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        for (index, word) in self.0.iter().enumerate() {
            match word.split_once('=') {
                Some((flag, value)) if flags.contains(&flag) => values.push(value),
                None if flags.contains(&word.as_str()) => values.extend(self.0.get(index + 1).map(String::as_str)),
                _ => {
                    values.extend(flags.iter().filter(|flag| flag.len() == 2).find_map(|flag| word.strip_prefix(flag)))
                }
            }
        }
        values
    }

    /// Only these options, in their order. Each of the `settings` has a value.
    pub(crate) fn only(&self, flags: &[&str], settings: &[&str]) -> Arguments {
        let is_kept = |&(index, word): &(usize, &String)| {
            flags.contains(&word.as_str())
                || settings.contains(&word.split('=').next().unwrap_or_default())
                || (index > 0 && settings.contains(&self.0[index - 1].as_str()))
        };
        Arguments(self.0.iter().enumerate().filter(is_kept).map(|(_, word)| word.clone()).collect())
    }

    /// The words that are neither options nor the values of those `with_values`.
    pub(crate) fn operands(&self, with_values: &[&str]) -> Vec<&str> {
        let follows_option = |index: usize| index > 0 && with_values.contains(&self.0[index - 1].as_str());
        let words = self.0.iter().enumerate().filter(|(index, word)| !word.starts_with('-') && !follows_option(*index));
        words.map(|(_, word)| word.as_str()).collect()
    }
}

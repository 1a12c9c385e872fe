//! A call that keeps its place, but runs at a few sizes that are far apart, is a row for each. Their times have nothing
//! in common, so no statistic of them together would be true of any.

use vklap_format::results::Size;

/// With more sizes than this, a call's size just varies.
const MOST_SIZES: usize = 8;
/// Sizes are apart if the larger is this many times the smaller.
const GAP: u64 = 8;

/// Which of a call's rows, by how often each runs. The first has the plain id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scale(u8);

impl Scale {
    /// What follows the id.
    pub fn suffix(self) -> Option<char> {
        (self.0 > 0).then(|| char::from(b'a' + self.0))
    }
}

/// Of one call: each amount of work in order, with how often it ran.
#[derive(Clone, Default)]
pub struct Scales(Vec<(u64, u64)>);

fn amount(size: &Size) -> u64 {
    size.groups.max(size.vertices)
}

impl Scales {
    pub fn see(&mut self, size: &Size) {
        match self.0.binary_search_by_key(&amount(size), |&(amount, _)| amount) {
            Ok(at) => self.0[at].1 += 1,
            Err(at) if amount(size) > 0 && self.0.len() <= MOST_SIZES => self.0.insert(at, (amount(size), 1)),
            Err(_) => {}
        }
    }

    fn classes(&self) -> impl Iterator<Item = &[(u64, u64)]> {
        self.0.chunk_by(|smaller, larger| self.0.len() > MOST_SIZES || larger.0 / smaller.0 < GAP)
    }

    pub fn are_apart(&self) -> bool {
        self.classes().nth(1).is_some()
    }

    pub fn of(&self, size: &Size) -> Scale {
        let weight = |class: &[(u64, u64)]| (class.iter().map(|&(_, runs)| runs).sum::<u64>(), class[0].0);
        let own = self.classes().find(|class| class.iter().any(|&(known, _)| known == amount(size))).map(weight);
        Scale(own.map_or(0, |own| self.classes().filter(|&other| weight(other) > own).count() as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suffixes(groups: &[u64]) -> String {
        let size = |&groups: &u64| {
            let mut size = Size::default();
            size.groups = groups;
            size
        };
        let mut scales = Scales::default();
        groups.iter().map(size).for_each(|size| scales.see(&size));
        groups.iter().map(size).map(|size| scales.of(&size).suffix().unwrap_or('a')).collect()
    }

    #[test]
    fn only_a_few_sizes_that_are_far_apart_are_rows_of_their_own() {
        assert_eq!(suffixes(&[256, 1, 1, 2, 9000, 300, 0]), "baaacba");
        assert_eq!(suffixes(&[10, 40, 160]), "aaa");
        assert_eq!(suffixes(&[1, 100, 101, 102, 103, 104, 105, 106, 107]), "aaaaaaaaa");
    }
}

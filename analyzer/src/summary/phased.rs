//! A run with its phases, and its costs fitted both for all its frames and for those that matter.

use super::Source;
use crate::{costs::Refined, excerpt::Excerpt, phases::Course};

pub struct Phased<'a> {
    pub course: Course,
    pub whole: Refined<'a>,
    /// None where the focus is the whole.
    focus: Option<Refined<'a>>,
}

impl<'a> Phased<'a> {
    pub fn new(excerpt: impl Into<Excerpt<'a>>) -> Self {
        let excerpt = excerpt.into();
        let course = Course::of(&excerpt.results);
        let part = (course.focus != excerpt.results.run.frames).then(|| excerpt.clone());
        // One after the other, since the part's samples are there twice while it is fitted.
        let focus = part.map(|part| Refined::new(part.within(course.focus)));
        let whole = Refined::new(excerpt);
        Self { course, whole, focus }
    }

    /// Gives `read` all the frames, then those of the focus.
    pub fn read<T>(&self, read: impl FnOnce(&Source, &Source) -> T) -> T {
        let (whole, focus) = rayon::join(|| Source::new(&self.whole), || self.focus.as_ref().map(Source::new));
        read(&whole, focus.as_ref().unwrap_or(&whole))
    }
}

pub(crate) mod matching;

//! Reads a lab file, whose jobs must have names that stay inside a suite's folder.
#![no_main]

use std::{hint::black_box, io::Write, path::Path};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    match vklap_analyzer::lab::read(file.path(), &[]) {
        Err(error) => drop(black_box(error.to_string())),
        Ok(jobs) => {
            for job in jobs {
                let name = format!("{}.laps", job.identity.stem);
                assert!(name.len() <= 255 && !name.contains('\0'), "{name:?}");
                assert_eq!(Path::new(&name).file_name(), Some(name.as_ref()));
                assert!(job.threshold.is_finite() && job.threshold >= 0.0);
            }
        }
    }
});

//! Decodes and prints one call: two bytes choose the command, and the rest are its arguments.
#![no_main]

use vklap_format::schema::Spelling;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((number, payload)) = input.split_first_chunk() else { return };
    let Some(spelling) = Spelling::all().nth(u16::from_le_bytes(*number).into()) else { return };
    let _ = vklap_fuzz::print(spelling, payload);
});

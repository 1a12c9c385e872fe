//! Shares the bytes of a page among its parts.

/// For all parts together. The style, the script and the title leave the page well under 20 MB.
pub const PAGE_BYTES: usize = 18_000_000;
/// The most that goes to what cannot be shortened.
const FIXED_BYTES: usize = PAGE_BYTES / 2;

/// What a part asks for.
pub struct Need {
    /// Its size with no pieces.
    pub fixed: usize,
    /// All its pieces together.
    pub pieces: usize,
}

/// The bytes that each part gets for its pieces. Small parts stay whole, and large ones get equal shares. The last
/// parts get no entry if there is no room for them at all.
pub fn share(needs: &[Need]) -> Vec<usize> {
    let mut left = PAGE_BYTES;
    let fits = |need: &&Need| {
        let fits = PAGE_BYTES - left + need.fixed <= FIXED_BYTES;
        left -= if fits { need.fixed } else { 0 };
        fits
    };
    let mut rooms: Vec<_> = needs.iter().take_while(fits).map(|need| need.pieces).collect();
    let mut by_size: Vec<_> = rooms.iter_mut().collect();
    by_size.sort_unstable();
    for (waiting, room) in (1..=by_size.len()).rev().zip(by_size) {
        *room = (left / waiting).min(*room);
        left -= *room;
    }
    rooms
}

/// The first of `pieces` that fit in `room`, with a separator of two bytes after each.
pub fn first<T: AsRef<str>>(pieces: impl Iterator<Item = T>, mut room: usize) -> Vec<T> {
    pieces.take_while(|piece| room.checked_sub(piece.as_ref().len() + 2).map(|left| room = left).is_some()).collect()
}

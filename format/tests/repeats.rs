//! What it costs to read uploads that repeat earlier ones. Unpacking a chunk allocates its size, so the bytes
//! allocated count the work.

use ash::vk;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    fs::File,
};
use vklap_format::trace::{MemoryWrite, Origin, Record, Trace, TraceWriter};

const MIB: usize = 1 << 20;

/// One thread's allocations, in bytes.
#[derive(Clone, Copy, Default)]
struct Allocated {
    total: usize,
    held: isize,
    peak: isize,
}

thread_local!(static ALLOCATED: Cell<Allocated> = const { Cell::new(Allocated { total: 0, held: 0, peak: 0 }) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let Allocated { total, held, peak } = ALLOCATED.get();
    let held = held + change;
    ALLOCATED.set(Allocated { total: total + change.max(0) as usize, held, peak: peak.max(held) });
}

// SAFETY: the system's allocator does all the work, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// An upload whose every 512 bytes are unlike any others, and which packs quickly.
fn upload(number: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    for (index, part) in bytes.chunks_mut(512).enumerate() {
        part[..8].copy_from_slice(&(number << 32 | index).to_le_bytes());
    }
    bytes
}

/// Writes the uploads with these numbers and lengths, and reads them back.
fn cost_of_reading(uploads: &[(usize, usize)]) -> Allocated {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    let mut writer = TraceWriter::new(File::create(&path).unwrap(), &path, &Origin::default()).unwrap();
    let uploads: Vec<_> = uploads.iter().map(|&(number, len)| upload(number, len)).collect();
    for bytes in &uploads {
        let write = MemoryWrite { device: vk::Device::null(), memory: vk::DeviceMemory::null(), offset: 0, bytes };
        writer.write(&Record::MemoryWrite(write)).unwrap();
    }
    writer.finish().unwrap();

    // Inside a pool, the reader unpacks everything on its own thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        ALLOCATED.take();
        let mut records = Trace::open(&path).unwrap().records();
        for bytes in &uploads {
            assert!(matches!(records.read(), Ok(Some(Record::MemoryWrite(write))) if write.bytes == bytes));
        }
        ALLOCATED.get()
    })
}

/// `chunks` uploads of `len` bytes, each in a chunk of its own, and then `frames` repeats of them all.
fn scattered(chunks: usize, len: usize, frames: usize) -> Vec<(usize, usize)> {
    let first = (0..chunks).flat_map(|number| [(number, len), (chunks + number, MIB - len)]);
    first.chain((0..frames).flat_map(|_| (0..chunks).map(|number| (number, len)))).collect()
}

#[test]
fn small_uploads_repeated_from_many_chunks_unpack_each_chunk_once_more() {
    let total = cost_of_reading(&scattered(48, 1024, 20)).total;
    assert!(total < 3 * 48 * MIB, "{} MiB were allocated to read 48 chunks", total / MIB);
}

#[test]
fn memory_is_bounded_however_much_is_repeated() {
    let peak = cost_of_reading(&scattered(240, 384 << 10, 1)).peak as usize;
    assert!(peak < 72 * MIB, "{} MiB were held to repeat 90 MiB", peak / MIB);
}

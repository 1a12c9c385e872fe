//! Writes the trimmed trace: the source's records, and calls of the set-up's own.

use crate::{
    adapt::rewrite,
    error::{Error, Fault, Result},
};
use ash::vk::{self, Handle};
use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};
use vklap_format::{
    Nanos, ThreadId,
    codec::{self, Arena, DecodeHooks, Outputs, Verbatim},
    schema::{Args, Command, HandleKind, Returned, Spelling, StructId, role::Role},
    trace::{BlockHeader, BlockWriter, Call, CallHeader, Outcome, Record, Trace, TraceWriter},
};

/// The set-up's own handles count up from here, where no pointer and no index lies.
const FIRST_HANDLE: u64 = 0xFFFF_5E70_0000_0000;
pub const SUCCESS: Outcome = Outcome { duration: Nanos(0), returned: Returned(0) };

pub struct Scribe {
    writer: TraceWriter,
    path: PathBuf,
    source: Trace,
    /// The set-up fills images, and so all are made with the usage for that.
    fills_images: bool,
    last_handle: u64,
}

struct AllowingCopies;

impl DecodeHooks for AllowingCopies {
    unsafe fn structure(&mut self, id: StructId, at: *mut u8) {
        // SAFETY: `at` is a writable `id`.
        let usage = unsafe {
            match id {
                StructId::ImageCreateInfo => Some(&mut (*at.cast::<vk::ImageCreateInfo>()).usage),
                StructId::SwapchainCreateInfoKHR => Some(&mut (*at.cast::<vk::SwapchainCreateInfoKHR>()).image_usage),
                _ => rewrite::dependent_usage(id, at),
            }
        };
        usage.into_iter().for_each(rewrite::allow_copies);
    }
}

pub fn spelling(command: Command) -> Spelling {
    Spelling::named(command.info().name).expect("a command's name is one of its spellings")
}

/// For the pointers of an `args` struct, which the encoder only reads.
pub fn pointer<T, U>(value: &T) -> *mut U {
    std::ptr::from_ref(value).cast_mut().cast()
}

impl Scribe {
    pub fn create(path: &Path, source: &Trace, fills_images: bool) -> Result<Self> {
        let open = || {
            let mut writer = TraceWriter::new(File::create(path)?, path, source.origin())?;
            // A file that is cut short is thrown away, so nothing needs saving from a crash.
            writer.drop_journal().map(|()| writer)
        };
        let writer = open().map_err(|error: io::Error| Error::unwritable(path, error))?;
        Ok(Self { writer, path: path.into(), source: source.clone(), fills_images, last_handle: FIRST_HANDLE })
    }

    pub fn new_handle<H: Handle>(&mut self) -> H {
        self.last_handle += 1;
        H::from_raw(self.last_handle)
    }

    pub fn write(&mut self, record: &Record) -> Result {
        self.writer.write(record).map_err(|error| Error::unwritable(&self.path, error).into())
    }

    /// A record of the source.
    pub fn copy(&mut self, record: &Record) -> Result {
        use HandleKind::{Framebuffer, Image, ImageView, SwapchainKHR};
        match *record {
            Record::Call(Call { header, payload })
                if self.fills_images
                    && matches!(
                        header.spelling.command().role(),
                        Role::Create(Image | ImageView | Framebuffer | SwapchainKHR)
                    ) =>
            {
                let arena = Arena::new();
                let call = codec::decode(header.spelling.command(), payload, &arena, &mut AllowingCopies)?;
                self.write(&Record::Call(Call { header, payload: &call.encode(Outputs::Written)? }))
            }
            Record::Block(header, calls) => self.copy_block(header, calls),
            _ => self.write(record),
        }
    }

    /// The source may number its commands otherwise.
    pub fn copy_block(&mut self, header: BlockHeader, calls: &[u8]) -> Result {
        let mut block = BlockWriter::default();
        self.source.block_calls(calls).try_for_each(|call| call.map(|call| block.copy(call)))?;
        self.write(&Record::Block(header, block.bytes()))
    }

    /// A call of the set-up's own, which succeeded.
    pub fn encoded_call(&mut self, command: Command, payload: &[u8]) -> Result {
        self.write_call(command, payload, SUCCESS.returned)
    }

    fn write_call(&mut self, command: Command, payload: &[u8], returned: Returned) -> Result {
        let (spelling, outcome) = (spelling(command), Some(Outcome { returned, ..SUCCESS }));
        let header = CallHeader { spelling, thread: ThreadId(0), start: Nanos(0), outcome, ends_frame: false };
        self.write(&Record::Call(Call { header, payload }))
    }

    /// # Safety
    /// Each pointer is null, or leads to as many values as the call says.
    pub unsafe fn call<A: Args>(&mut self, args: A) -> Result {
        // SAFETY: the caller's promise.
        unsafe { self.answered_call(args, SUCCESS.returned) }
    }

    /// # Safety
    /// As for [`call`](Self::call).
    pub unsafe fn answered_call<A: Args>(&mut self, args: A, returned: Returned) -> Result {
        let mut payload = Vec::new();
        // SAFETY: the caller's promise.
        unsafe { codec::encode(&args, Outputs::Written, &mut payload, &mut Verbatim) }?;
        self.write_call(A::COMMAND, &payload, returned)
    }

    pub fn finish(self) -> Result {
        self.writer.finish().map_err(|error| Fault::from(Error::unwritable(&self.path, error)))
    }
}

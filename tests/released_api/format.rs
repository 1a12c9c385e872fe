//! The released items of `vklap-format`, with a function for each module.

use crate::Auto;
use ash::vk;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    borrow::Cow, collections::BTreeMap, ffi::CStr, ffi::c_char, ffi::c_void, fmt::Debug, fmt::Display, fs::File,
    hash::Hash, io, marker::PhantomData, ops::Range, panic::RefUnwindSafe, panic::UnwindSafe, path::Path,
    path::PathBuf, str::FromStr, time::Duration,
};
use vklap_format::{
    FrameNumber, FrameRange, Malformed, Nanos, ReadError, ReadFault, ThreadId, codec, container, schema,
};

fn root() {
    use vklap_format::{FrameNumber, FrameRange, Malformed, Nanos, ReadError, ReadFault, ThreadId};

    all_fields!(FrameNumber { 0: u32 });
    let _: fn(u32) -> FrameNumber = FrameNumber;
    implements!(FrameNumber: Copy + Debug + DeserializeOwned + Display + Hash + Ord + Serialize + Auto);

    all_fields!(FrameRange { first: FrameNumber, last: FrameNumber });
    implements!(FrameRange: Copy + Debug + DeserializeOwned + Display + Eq + FromStr<Err = String> + Serialize + Auto);
    const _: FrameRange = FrameRange::ALL;
    let _: fn(FrameRange, FrameNumber) -> bool = FrameRange::contains;
    let _: fn(FrameRange) -> u32 = FrameRange::count;

    all_fields!(Malformed { 0: Box<str> });
    let _: fn(Box<str>) -> Malformed = Malformed;
    implements!(Malformed: Clone + Debug + Display + Eq + std::error::Error + Auto);
    fn _malformed_new<P: Into<Box<str>>>() {
        let _: fn(P) -> Malformed = Malformed::new;
    }

    all_fields!(Nanos { 0: u64 });
    let _: fn(u64) -> Nanos = Nanos;
    implements!(Nanos: Copy + Debug + Default + DeserializeOwned + From<Duration> + Hash + Ord + Serialize + Auto);

    all_fields!(ReadError { path: PathBuf, fault: ReadFault });
    implements!(ReadError: Debug + Display + std::error::Error + Send + Sync + Unpin);

    variants!(ReadFault {
        Io(io::Error), WrongKind { wanted: &'static str, hint: &'static str }, TooNew(String),
        Damaged { offset: u64, reason: Malformed },
    });
    implements!(ReadFault: Debug + Display + From<io::Error> + std::error::Error + Send + Sync + Unpin);

    all_fields!(ThreadId { 0: u32 });
    let _: fn(u32) -> ThreadId = ThreadId;
    implements!(ThreadId: Copy + Debug + Default + DeserializeOwned + Hash + Ord + Serialize + Auto);
}

fn codec<'a>() {
    use vklap_format::codec::{
        Arena, DecodeHooks, Decoded, EncodeHooks, HostData, Keep, Outputs, TemplateData, Verbatim, decode,
        decode_and_call, encode, print_args, print_returned,
    };

    implements!(Decoded<'a>: Unpin);
    let _: fn(&Decoded<'a>) -> schema::Command = Decoded::command;
    let _: fn(&Decoded<'a>) -> *mut u8 = Decoded::as_ptr;
    fn _decoded_args<'a, A: schema::Args>() {
        let _: for<'s> fn(&'s mut Decoded<'a>) -> &'s mut A = Decoded::args::<A>;
    }
    let _: fn(&Decoded<'a>) -> Result<Vec<u8>, Malformed> = Decoded::encode_inputs;
    fn _decoded_set_target<'a, P: vk::Handle>() {
        let _: fn(&mut Decoded<'a>, P) = Decoded::set_target;
    }
    let _: unsafe fn(&Decoded<'a>, schema::Function) -> schema::Returned = Decoded::call;

    all_fields!(HostData<'a> { size: usize, p_data: *const u8, _marker: PhantomData<&'a [u8]> });
    implements!(HostData<'a>: Copy + Unpin + UnwindSafe + RefUnwindSafe);

    numbered!(Keep { Yes, No });
    implements!(Keep: Copy + Debug + Eq + Auto);

    numbered!(Outputs { Written, Absent });
    implements!(Outputs: Copy + Debug + Eq + Auto);

    all_fields!(TemplateData<'a> {
        pipeline_bind_point: vk::PipelineBindPoint, descriptor_write_count: u32,
        p_descriptor_writes: *const vk::WriteDescriptorSet<'a>,
    });
    implements!(TemplateData<'a>: Copy + Unpin + UnwindSafe + RefUnwindSafe);

    let _: Verbatim = Verbatim;
    implements!(Verbatim: DecodeHooks + EncodeHooks + Auto);

    fn _decode<'a, P: DecodeHooks>() {
        let _: fn(schema::Command, &[u8], &'a Arena, &mut P) -> Result<Decoded<'a>, Malformed> = decode;
    }
    fn _decode_and_call<P: DecodeHooks>() {
        let _: unsafe fn(
            schema::Command,
            &[u8],
            &Arena,
            &mut P,
            vk::CommandBuffer,
            schema::Function,
        ) -> Option<Result<(), Malformed>> = decode_and_call;
    }
    fn _encode<A: schema::Args, P: EncodeHooks>() {
        let _: unsafe fn(&A, Outputs, &mut Vec<u8>, &mut P) -> Result<(), Malformed> = encode::<A>;
    }
    let _: fn(&Decoded<'_>, usize, &mut Vec<u8>) = print_args;
    let _: fn(schema::Command, schema::Returned, &mut Vec<u8>) = print_returned;
}

fn codec_pointers<'a>() {
    use vklap_format::codec::pointers::{chain, find, find_mut, retain, slice, slice_mut, text};

    fn pointers_chain(a: *const c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
        // SAFETY: never called.
        unsafe { chain(a) }
    }

    fn _find<'a, T: 'a + vk::TaggedStructure>() {
        let _: unsafe fn(*const c_void) -> Option<&'a T> = find::<T>;
    }
    fn _find_mut<'a, T: 'a + vk::TaggedStructure>() {
        let _: unsafe fn(*const c_void) -> Option<&'a mut T> = find_mut::<T>;
    }
    fn _retain<P: FnMut(vk::StructureType) -> bool>() {
        let _: unsafe fn(&mut *const c_void, P) = retain;
    }
    fn _slice<'a, T: 'a>() {
        let _: unsafe fn(*const T, u32) -> &'a [T] = slice::<T>;
    }
    fn _slice_mut<'a, T: 'a>() {
        let _: unsafe fn(*const T, u32) -> &'a mut [T] = slice_mut::<T>;
    }
    let _: unsafe fn(*const c_char) -> Cow<'a, str> = text;
}

fn container() {
    use vklap_format::container::{Chunk, ChunkFile, ChunkWriter, FileId, FileKind, frame_plain, kind_of};

    implements!(Chunk: Copy + Debug + Auto);
    let _: fn(&Chunk) -> Range<u64> = Chunk::stream_range;
    let _: fn(&Chunk) -> bool = Chunk::is_in_journal;

    implements!(ChunkFile: Auto);
    let _: fn(&Path, FileKind) -> Result<ChunkFile, ReadError> = ChunkFile::open;
    let _: fn(&mut ChunkFile, &Path) = ChunkFile::extend_from;
    let _: fn(&ChunkFile) -> &Path = ChunkFile::path;
    let _: fn(&ChunkFile) -> FileId = ChunkFile::id;
    let _: fn(&ChunkFile) -> u32 = ChunkFile::version;
    let _: fn(&ChunkFile) -> bool = ChunkFile::is_complete;
    let _: fn(&ChunkFile) -> &[Chunk] = ChunkFile::chunks;
    let _: fn(&ChunkFile) -> io::Result<ChunkWriter<File>> = ChunkFile::reopen;
    let _: fn(&ChunkFile, &Chunk) -> Result<Vec<u8>, ReadError> = ChunkFile::read;
    let _: fn(&ChunkFile, &Chunk, Malformed) -> ReadError = ChunkFile::damage;
    let _: fn(&ChunkFile) -> ReadError = ChunkFile::ends_too_early;
    let _: fn(&ChunkFile, ReadFault) -> ReadError = ChunkFile::error;

    implements!(ChunkWriter<Vec<u8>>: Auto);
    fn _chunk_writer_new<W: io::Write>() {
        let _: fn(W, FileKind) -> io::Result<ChunkWriter<W>> = ChunkWriter::new;
    }
    fn _chunk_writer_resume<W: io::Write>() {
        let _: fn(W, FileId, u64) -> io::Result<ChunkWriter<W>> = ChunkWriter::resume;
    }
    fn _chunk_writer_id<W: io::Write>() {
        let _: fn(&ChunkWriter<W>) -> FileId = ChunkWriter::id;
    }
    fn _chunk_writer_append<W: io::Write>() {
        let _: fn(&mut ChunkWriter<W>, &[u8]) -> io::Result<()> = ChunkWriter::append;
    }
    fn _chunk_writer_finish<W: io::Write>() {
        let _: fn(ChunkWriter<W>) -> io::Result<W> = ChunkWriter::finish;
    }

    all_fields!(FileId { 0: u64 });
    let _: fn(u64) -> FileId = FileId;
    implements!(FileId: Copy + Debug + Eq + Auto);

    numbered!(FileKind { Trace, Results });
    implements!(FileKind: Copy + Debug + Eq + Auto);
    const fn file_kind_version(a: FileKind) -> u32 {
        FileKind::version(a)
    }

    let _: fn(FileId, u64, &[u8]) -> [u8; 32] = frame_plain;
    let _: fn(&Path) -> Result<Option<FileKind>, ReadError> = kind_of;
}

fn layer<'a>() {
    use vklap_format::layer::{
        DeviceLink, DispatchKey, InstanceLink, Interceptor, Link, Negotiation, SetDeviceLoaderData, device_loader_data,
        entry_point, take_device_link, take_instance_link,
    };

    let _: PhantomData<Link<vk::PFN_vkGetDeviceProcAddr>> = PhantomData::<DeviceLink>;

    all_fields!(DispatchKey { 0: usize });
    let _: fn(usize) -> DispatchKey = DispatchKey;
    implements!(DispatchKey: Copy + Debug + Eq + Hash + Auto);
    fn _dispatch_key_of<P: vk::Handle>() {
        let _: unsafe fn(P) -> DispatchKey = DispatchKey::of;
    }

    let _: PhantomData<Link<Option<vk::PFN_vkGetInstanceProcAddr>>> = PhantomData::<InstanceLink>;

    some_fields!(Link<u8> { get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr, second: u8 });
    implements!(Link<u8>: Unpin + UnwindSafe + RefUnwindSafe);

    all_fields!(Negotiation {
        s_type: u32, p_next: *mut c_void, version: u32, get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
        get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
        get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    });
    implements!(Negotiation: Unpin + UnwindSafe + RefUnwindSafe);

    let _: PhantomData<unsafe extern "system" fn(vk::Device, *mut c_void) -> vk::Result> =
        PhantomData::<SetDeviceLoaderData>;
    let _: unsafe fn(&vk::DeviceCreateInfo<'_>) -> Option<SetDeviceLoaderData> = device_loader_data;
    fn _entry_point<I: Interceptor>() {
        let _: fn(schema::Spelling) -> schema::Function = entry_point::<I>;
    }
    let _: unsafe fn(&vk::DeviceCreateInfo<'a>) -> Option<&'a DeviceLink> = take_device_link;
    let _: unsafe fn(&vk::InstanceCreateInfo<'a>) -> Option<&'a InstanceLink> = take_instance_link;
}

fn limits() {
    use vklap_format::limits::{ARRAY_LENGTH, CHAIN_LENGTH, CHUNK_BYTES, NESTING_DEPTH};

    const _: usize = ARRAY_LENGTH;
    const _: usize = CHAIN_LENGTH;
    const _: usize = CHUNK_BYTES;
    const _: usize = NESTING_DEPTH;
}

fn results() {
    use vklap_format::results::{
        Activity, Adjustment, ClockLink, Counters, Device, Dropped, Entry, Execution, ExecutionId, HostSpan, LabelPath,
        Lap, LapSummary, Level, Method, PathId, Pipeline, PipelineId, QueueId, RecordedCall, Results, ResultsWriter,
        Run, Sample, Shader, Site, SiteId, SiteKind, TraceSummary,
    };

    numbered!(Activity { Record, Submit, Wait, Upload, Compile });
    implements!(Activity: Copy + Debug + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(Adjustment { topic: String, text: String });
    implements!(Adjustment: Clone + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(ClockLink { calibrated: bool, uncertainty: Nanos });
    implements!(ClockLink: Copy + Debug + Default + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(Counters {
        site: SiteId,
        executions: u64,
        vertices: u64,
        primitives: u64,
        vertex_invocations: u64,
        fragment_invocations: u64,
        compute_invocations: u64,
    });
    implements!(Counters: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(Device {
        name: String,
        driver: String,
        api_version: String,
        vendor_id: u32,
        device_id: u32,
        timestamp_period: f32,
    });
    implements!(Device: Clone + Debug + Default + DeserializeOwned + PartialEq + Serialize + Auto);

    all_fields!(Dropped { unavailable: u64, zero: u64, reversed: u64, clock_jump: u64, no_timestamps: u64 });
    implements!(Dropped: Copy + Debug + Default + DeserializeOwned + Eq + Serialize + Auto);
    let _: fn(Dropped) -> u64 = Dropped::total;

    variants!(Entry {
        Run(Box<Run>), Adjustment(Adjustment), Path(LabelPath), Pipeline(Pipeline), Site(Site),
        Executions(Vec<Execution>), Samples(Vec<Sample>), HostSpans(Vec<HostSpan>), LapEnd(LapSummary),
        Counters(Vec<Counters>), RecordedCalls(Vec<RecordedCall>), Failure(String),
    });
    implements!(Entry: Clone + Debug + DeserializeOwned + PartialEq + Serialize + Auto);

    all_fields!(Execution { frame: FrameNumber, submission: u32, queue: QueueId, command_buffer: u64, fill: u32 });
    implements!(Execution: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(ExecutionId { 0: u32 });
    let _: fn(u32) -> ExecutionId = ExecutionId;
    implements!(ExecutionId: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(ExecutionId) -> usize = ExecutionId::index;

    all_fields!(HostSpan { activity: Activity, frame: FrameNumber, start: Nanos, duration: Nanos });
    implements!(HostSpan: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(LabelPath { parent: PathId, label: String });
    implements!(LabelPath: Clone + Debug + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(Lap {
        summary: LapSummary, executions: Vec<Execution>, samples: Vec<Sample>, host_spans: Vec<HostSpan>,
    });
    implements!(Lap: Clone + Debug + PartialEq + Auto);

    all_fields!(LapSummary {
        number: u32, level: Level, wall: Nanos, clock: ClockLink, dropped: Dropped, executed: BTreeMap<String, u64>,
    });
    implements!(LapSummary: Clone + Debug + DeserializeOwned + PartialEq + Serialize + Auto);

    numbered!(Level { Frame, Pass, Call, Isolated });
    implements!(Level: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(Level) -> &'static str = Level::name;
    let _: fn(Level) -> bool = Level::times_calls;

    all_fields!(Method { levels: Vec<Level>, reason: Option<String>, warmup: u32, only: Vec<String>, floor: Nanos });
    implements!(Method: Clone + Debug + DeserializeOwned + PartialEq + Serialize + Auto);

    all_fields!(PathId { 0: u32 });
    let _: fn(u32) -> PathId = PathId;
    implements!(PathId: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(PathId) -> usize = PathId::index;
    const _: PathId = PathId::ROOT;

    all_fields!(Pipeline { name: Option<String>, shaders: Vec<Shader> });
    implements!(Pipeline: Clone + Debug + Default + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(PipelineId { 0: u32 });
    let _: fn(u32) -> PipelineId = PipelineId;
    implements!(PipelineId: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(PipelineId) -> usize = PipelineId::index;

    all_fields!(QueueId { 0: u32 });
    let _: fn(u32) -> QueueId = QueueId;
    implements!(QueueId: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(QueueId) -> usize = QueueId::index;

    all_fields!(RecordedCall { command: u16, thread: ThreadId, frame: FrameNumber, start: Nanos, duration: Nanos });
    implements!(RecordedCall: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(Results {
        run: Run, complete: bool, failure: Option<String>, adjustments: Vec<Adjustment>, paths: Vec<LabelPath>,
        pipelines: Vec<Pipeline>, sites: Vec<Site>, laps: Vec<Lap>, counters: Vec<Counters>,
        recorded_calls: Vec<RecordedCall>,
    });
    implements!(Results: Clone + Debug + PartialEq + Auto);
    let _: fn(&Path) -> Result<Results, ReadError> = Results::read;
    let _: fn(&Results, &Path) -> io::Result<()> = Results::write;
    let _: fn(Run) -> Results = Results::new;
    let _: fn(&Results, PathId) -> Vec<&str> = Results::labels;

    implements!(ResultsWriter: Auto);
    let _: fn(&Path, &Run) -> io::Result<ResultsWriter> = ResultsWriter::create;
    let _: fn(&Path) -> io::Result<ResultsWriter> = ResultsWriter::reopen;
    let _: fn(&mut ResultsWriter, &Entry) -> io::Result<()> = ResultsWriter::write;
    let _: fn(&mut ResultsWriter) -> io::Result<()> = ResultsWriter::flush;
    let _: fn(ResultsWriter) -> io::Result<()> = ResultsWriter::finish;

    all_fields!(Run {
        tool_version: String, started_unix: u64, alternation: u64, trace: TraceSummary, device: Device, method: Method,
        frames: FrameRange, queues: Vec<String>, command_names: Vec<String>,
    });
    implements!(Run: Clone + Debug + DeserializeOwned + PartialEq + Serialize + Auto);

    all_fields!(Sample { site: SiteId, execution: ExecutionId, index: u32, start: Nanos, duration: Nanos });
    implements!(Sample: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(Shader { stage: String, entry_point: String, hash: u64, name: Option<String> });
    implements!(Shader: Clone + Debug + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(Site {
        kind: SiteKind, command: String, path: PathId, pipeline: Option<PipelineId>, ordinal: u32,
        pass: Option<SiteId>, object: Option<String>, size: String,
    });
    implements!(Site: Clone + Debug + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(SiteId { 0: u32 });
    let _: fn(u32) -> SiteId = SiteId;
    implements!(SiteId: Copy + Debug + DeserializeOwned + Hash + Ord + Serialize + Auto);
    let _: fn(SiteId) -> usize = SiteId::index;

    numbered!(SiteKind { Call, WholePass, Barrier, Pass, Label, CommandBuffer });
    implements!(SiteKind: Copy + Debug + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(TraceSummary {
        file: String,
        id: u64,
        program: String,
        recorded_on: String,
        frames: u32,
        complete: bool,
    });
    implements!(TraceSummary: Clone + Debug + Default + DeserializeOwned + PartialEq + Serialize + Auto);
}

fn schema() {
    use vklap_format::schema::{
        COMMANDS, Command, CommandInfo, Component, ENUMS, EXTENSIONS, Enable, EnumId, EnumInfo, Enumerant, Extension,
        FORMATS, Field, FormatInfo, Function, HANDLES, HIDDEN_FEATURES, HandleInfo, HandleKind, HiddenFeatures, Len,
        Mark, Plane, Pointer, REGISTRY_VERSION, Returned, SPELLINGS, SPIRV_CAPABILITIES, SPIRV_EXTENSIONS, STRUCTS,
        Scope, Shape, Spelling, SpellingInfo, SpirvNeed, Step, StructId, StructInfo, Ty,
    };

    let _: &'static [CommandInfo] = &COMMANDS;

    implements!(Command: Copy + Debug + Hash + Ord + Auto);
    fn command_spellings(a: Command) -> impl Iterator<Item = Spelling> {
        Command::spellings(a)
    }
    let _: fn(Command) -> bool = Command::is_submit;
    const _: usize = Command::COUNT;
    const _: &[Command] = Command::ALL;
    let _: fn(Command) -> &'static CommandInfo = Command::info;

    all_fields!(CommandInfo {
        name: &'static str, args: StructId, returns: Ty, scope: Scope, timed: bool, only_sets_state: bool,
    });
    implements!(CommandInfo: Debug + Auto);

    all_fields!(Component { name: char, bits: u8, numeric: &'static str });
    implements!(Component: Debug + Auto);

    let _: &'static [EnumInfo] = &ENUMS;
    let _: &'static [Extension] = &EXTENSIONS;

    variants!(Enable {
        Provider(&'static str), Feature { owner: &'static str, name: &'static str },
        Property { owner: &'static str, name: &'static str, value: &'static str },
    });
    implements!(Enable: Debug + Auto);

    implements!(EnumId: Copy + Debug + Hash + Ord + Auto);
    const _: usize = EnumId::COUNT;
    const _: &[EnumId] = EnumId::ALL;
    let _: fn(EnumId) -> &'static EnumInfo = EnumId::info;

    all_fields!(EnumInfo { name: &'static str, is_flags: bool, is_wide: bool, values: &'static [Enumerant] });
    implements!(EnumInfo: Debug + Auto);
    let _: fn(&EnumInfo, i64) -> Option<&'static Enumerant> = EnumInfo::find;

    all_fields!(Enumerant { name: &'static str, value: i64, providers: &'static [&'static str] });
    implements!(Enumerant: Debug + Auto);

    all_fields!(Extension {
        name: &'static str, is_instance: bool, promoted_to: Option<&'static str>, depends: Option<&'static str>,
        hidden: Option<&'static str>,
    });
    implements!(Extension: Debug + Auto);
    let _: fn(&str) -> Option<&'static Extension> = Extension::named;

    let _: &'static [FormatInfo] = &FORMATS;

    all_fields!(Field { name: &'static str, offset: u16, ty: Ty, shape: Shape });
    implements!(Field: Debug + Auto);

    all_fields!(FormatInfo {
        name: &'static str, format: vk::Format, block_bytes: u32, block_extent: [u32; 3], packed: bool,
        compressed: bool, components: &'static [Component], planes: &'static [Plane],
    });
    implements!(FormatInfo: Debug + Auto);
    let _: fn(vk::Format) -> Option<&'static FormatInfo> = FormatInfo::of;

    let _: PhantomData<unsafe extern "system" fn()> = PhantomData::<Function>;
    let _: &'static [HandleInfo] = &HANDLES;
    let _: &'static [HiddenFeatures] = &HIDDEN_FEATURES;

    all_fields!(HandleInfo { name: &'static str, object_type: vk::ObjectType, dispatchable: bool });
    implements!(HandleInfo: Debug + Auto);

    numbered!(HandleKind {
        Buffer,
        BufferView,
        CommandBuffer,
        CommandPool,
        DebugReportCallbackEXT,
        DebugUtilsMessengerEXT,
        DescriptorPool,
        DescriptorSet,
        DescriptorSetLayout,
        DescriptorUpdateTemplate,
        Device,
        DeviceMemory,
        DisplayKHR,
        DisplayModeKHR,
        Event,
        Fence,
        Framebuffer,
        Image,
        ImageView,
        Instance,
        PhysicalDevice,
        Pipeline,
        PipelineCache,
        PipelineLayout,
        PrivateDataSlot,
        QueryPool,
        Queue,
        RenderPass,
        Sampler,
        SamplerYcbcrConversion,
        Semaphore,
        ShaderEXT,
        ShaderModule,
        SurfaceKHR,
        SwapchainKHR,
        ValidationCacheEXT,
    });
    implements!(HandleKind: Copy + Debug + Hash + Ord + Auto);
    let _: fn(vk::ObjectType) -> Option<HandleKind> = HandleKind::of;
    const _: usize = HandleKind::COUNT;
    const _: &[HandleKind] = HandleKind::ALL;
    let _: fn(HandleKind) -> &'static HandleInfo = HandleKind::info;

    all_fields!(HiddenFeatures { name: &'static str, stype: vk::StructureType, count: usize, extension: &'static str });
    implements!(HiddenFeatures: Debug + Auto);

    variants!(Len {
        Fixed(u16), Field { offset: u16, wide: bool, divisor: u8 }, Behind { pointer: u16, offset: u16, wide: bool },
    });
    implements!(Len: Copy + Debug + Auto);
    let _: unsafe fn(Len, *const u8) -> usize = Len::read;

    all_fields!(Mark { offset: u16, ty: Ty });
    implements!(Mark: Debug + Auto);

    all_fields!(Plane { format: vk::Format, divisor: [u32; 2] });
    implements!(Plane: Debug + Auto);

    all_fields!(Pointer { offset: u16, element: Ty, size: u16, flat: bool, len: Len, stride: Option<u16>, out: bool });
    implements!(Pointer: Copy + Debug + Auto);

    const _: u32 = REGISTRY_VERSION;

    all_fields!(Returned { 0: u64 });
    let _: fn(u64) -> Returned = Returned;
    implements!(Returned: Copy + Debug + Default + Eq + Auto);
    let _: fn(Returned) -> vk::Result = Returned::result;

    let _: &'static [SpellingInfo] = &SPELLINGS;
    let _: &'static [SpirvNeed] = &SPIRV_CAPABILITIES;
    let _: &'static [SpirvNeed] = &SPIRV_EXTENSIONS;
    let _: &'static [StructInfo] = &STRUCTS;

    numbered!(Scope { Global, Instance, Device, CommandBuffer });
    implements!(Scope: Copy + Debug + Eq + Auto);

    variants!(Shape { Value, Array(u16), Pointer(Pointer), Chain, Omitted });
    implements!(Shape: Copy + Debug + Auto);

    implements!(Spelling: Copy + Debug + Hash + Ord + Auto);
    const _: usize = Spelling::COUNT;
    fn spelling_all() -> impl Iterator<Item = Spelling> {
        Spelling::all()
    }
    let _: fn(&str) -> Option<Spelling> = Spelling::named;
    let _: fn(Spelling) -> usize = Spelling::index;
    let _: fn(Spelling) -> &'static SpellingInfo = Spelling::info;
    let _: fn(Spelling) -> &'static str = Spelling::name;
    let _: fn(Spelling) -> Command = Spelling::command;

    all_fields!(SpellingInfo {
        name: &'static str, c_name: &'static CStr, command: Command, providers: &'static [&'static str],
    });
    implements!(SpellingInfo: Debug + Auto);

    all_fields!(SpirvNeed { name: &'static str, any_of: &'static [Enable] });
    implements!(SpirvNeed: Debug + Auto);

    variants!(Step {
        Bytes { offset: u16, len: u16 }, Text { offset: u16, capacity: u16 }, String { offset: u16 },
        Nested { offset: u16, id: StructId, count: u16 }, Pointer(Pointer), Chain,
    });
    implements!(Step: Copy + Debug + Auto);

    implements!(StructId: Copy + Debug + Hash + Ord + Auto);
    const _: usize = StructId::COUNT;
    const _: &[StructId] = StructId::ALL;
    let _: fn(StructId) -> &'static StructInfo = StructId::info;
    let _: fn(vk::StructureType) -> Option<StructId> = StructId::of;

    all_fields!(StructInfo {
        name: &'static str, size: u16, stype: Option<vk::StructureType>, is_union: bool, conditional: bool,
        providers: &'static [&'static str], extends: &'static [StructId], fields: &'static [Field],
        steps: &'static [Step], marks: &'static [Mark], least_bytes: u16,
    });
    implements!(StructInfo: Debug + Auto);
    let _: fn(&StructInfo, &str) -> Option<&'static Field> = StructInfo::field;

    variants!(Ty {
        Void, Char, U8, U16, U32, I32, F32, Bool32, Family, U64, I64, F64, Usize, Address, String, Enum(EnumId),
        Handle(HandleKind), Struct(StructId),
    });
    implements!(Ty: Copy + Debug + Eq + Auto);
    let _: fn(Ty) -> usize = Ty::size;
}

fn trace<'a>() {
    use vklap_format::trace::{
        BlockCall, BlockCalls, BlockHeader, BlockWriter, Call, CallHeader, Census, Checkpoint, CommandTable, Expected,
        Footprint, FrameCounter, FrameRule, MemoryWrite, Note, Origin, Outcome, PhysicalDevice, Place, Record, Records,
        Resource, SubresourceLayout, Trace, TraceWriter, journal_path, salvage,
    };

    all_fields!(BlockCall<'a> { spelling: schema::Spelling, payload: &'a [u8], cpu_time: Option<(Nanos, Nanos)> });
    implements!(BlockCall<'a>: Copy + Debug + Auto);

    implements!(BlockCalls<'a>: Clone + Iterator<Item = Result<BlockCall<'a>, Malformed>> + Auto);
    let _: fn(&'a [u8], &'a CommandTable) -> BlockCalls<'a> = BlockCalls::new;

    all_fields!(BlockHeader { command_buffer: vk::CommandBuffer, fill: u32, first_index: u32, thread: ThreadId });
    implements!(BlockHeader: Copy + Debug + Eq + Auto);

    implements!(BlockWriter: Default + Auto);
    fn _block_writer_push<A: schema::Args, P: codec::EncodeHooks>() {
        let _: unsafe fn(&mut BlockWriter, schema::Spelling, &A, &mut P) -> Result<(), Malformed> =
            BlockWriter::push::<A>;
    }
    let _: fn(&mut BlockWriter, Nanos, Nanos) = BlockWriter::push_cpu_time;
    let _: fn(&BlockWriter) -> &[u8] = BlockWriter::bytes;
    let _: fn(&mut BlockWriter) = BlockWriter::clear;

    all_fields!(Call<'a> { header: CallHeader, payload: &'a [u8] });
    implements!(Call<'a>: Copy + Auto);
    let _: fn(&Call<'a>) -> u64 = Call::target;

    all_fields!(CallHeader {
        spelling: schema::Spelling, thread: ThreadId, start: Nanos, outcome: Option<Outcome>, ends_frame: bool,
    });
    implements!(CallHeader: Copy + Debug + Eq + Auto);

    some_fields!(Census {
        written_bytes: u64, expected: u64, devices: Vec<PhysicalDevice>, hidden: Vec<String>, warnings: Vec<String>,
        settings: Vec<(String, String)>,
    });
    implements!(Census: Clone + Debug + Default + Auto);
    let _: fn(&Trace) -> Result<Census, ReadError> = Census::take;
    let _: fn(&mut Census, &Trace, &Record<'_>) -> Result<(), Malformed> = Census::add;
    let _: fn(&mut Census, schema::Spelling) = Census::count;
    fn census_commands(a: &Census) -> impl Iterator<Item = (schema::Spelling, u64)> {
        Census::commands(a)
    }
    let _: fn(&Census) -> u64 = Census::calls;
    let _: fn(&Census) -> FrameRule = Census::frame_rule;
    let _: fn(&Census) -> u32 = Census::frames;
    let _: fn(&Census) -> FrameCounter = Census::frame_counter;

    implements!(Checkpoint: Copy + Auto);
    implements!(CommandTable: Auto);

    all_fields!(Expected<'a> { device: u64, place: Place, bytes: &'a [u8] });
    implements!(Expected<'a>: Copy + Debug + Deserialize<'a> + Eq + Serialize + Auto);

    all_fields!(Footprint { device: u64, image: u64, size: u64, subresources: Vec<SubresourceLayout> });
    implements!(Footprint: Clone + Debug + DeserializeOwned + Eq + Serialize + Auto);

    implements!(FrameCounter: Copy + Debug + Auto);
    let _: fn(&FrameCounter) -> FrameNumber = FrameCounter::current;
    let _: fn(&FrameCounter) -> u32 = FrameCounter::ended;
    let _: fn(&mut FrameCounter, &CallHeader) = FrameCounter::pass;

    numbered!(FrameRule { Marks, Submissions });
    implements!(FrameRule: Copy + Debug + Eq + Auto);

    all_fields!(MemoryWrite<'a> { device: vk::Device, memory: vk::DeviceMemory, offset: u64, bytes: &'a [u8] });
    implements!(MemoryWrite<'a>: Copy + Debug + Eq + Auto);

    variants!(Note {
        PhysicalDevice(PhysicalDevice), Footprint(Footprint), Expected(Expected<'a>), Hidden(Vec<String>),
        Warning(String), Setting { name: String, value: String },
    });
    implements!(Note<'a>: Clone + Debug + Deserialize<'a> + PartialEq + Serialize + Auto);

    all_fields!(Origin { tool_version: String, program: String, process_id: u32, started_unix: u64 });
    implements!(Origin: Clone + Debug + Default + DeserializeOwned + Eq + Serialize + Auto);

    all_fields!(Outcome { duration: Nanos, returned: schema::Returned });
    implements!(Outcome: Copy + Debug + Eq + Auto);

    all_fields!(PhysicalDevice {
        handle: u64, name: String, vendor_id: u32, device_id: u32, driver_version: u32, api_version: u32,
        buffer_image_granularity: u64, memory_types: Vec<u32>, queue_families: Vec<u32>,
    });
    implements!(PhysicalDevice: Clone + Debug + Default + DeserializeOwned + Eq + Serialize + Auto);

    variants!(Place { Memory { memory: u64, offset: u64 }, Presented { swapchain: u64, index: u32 } });
    implements!(Place: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    variants!(Record {
        Call(Call<'a>), Returned(ThreadId, Outcome), Block(BlockHeader, &'a [u8]), MemoryWrite(MemoryWrite<'a>),
        Note(Note<'a>),
    });
    implements!(Record<'a>: Auto);

    implements!(Records: Send + Unpin + UnwindSafe + RefUnwindSafe);
    let _: fn(&mut Records) -> Result<Option<Record<'_>>, ReadError> = Records::read;
    let _: fn(&Records, Malformed) -> ReadError = Records::damage;
    let _: fn(&Records) -> (usize, usize) = Records::progress;

    variants!(Resource { Buffer(u64), Image(u64) });
    implements!(Resource: Copy + Debug + DeserializeOwned + Eq + Hash + Serialize + Auto);

    all_fields!(SubresourceLayout {
        aspect: u32,
        mip_level: u32,
        array_layer: u32,
        offset: u64,
        row_pitch: u64,
        depth_pitch: u64,
    });
    implements!(SubresourceLayout: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    implements!(Trace: Clone + Auto);
    let _: fn(&Path) -> Result<Trace, ReadError> = Trace::open;
    let _: fn(&Trace) -> &container::ChunkFile = Trace::file;
    let _: fn(&Trace) -> bool = Trace::is_complete;
    let _: fn(&Trace) -> &Origin = Trace::origin;
    let _: fn(&'a Trace, &'a [u8]) -> BlockCalls<'a> = Trace::block_calls;
    let _: fn(&Trace) -> Records = Trace::records;

    implements!(TraceWriter: Send + Unpin);
    let _: fn(File, &Path, &Origin) -> io::Result<TraceWriter> = TraceWriter::new;
    let _: fn(&mut TraceWriter, &Record<'_>) -> io::Result<()> = TraceWriter::write;
    let _: fn(&mut TraceWriter, &Record<'_>, &[Range<usize>]) -> io::Result<()> = TraceWriter::write_with_bulk;
    let _: fn(&mut TraceWriter) -> io::Result<()> = TraceWriter::commit;
    let _: fn(&TraceWriter) -> u64 = TraceWriter::stream_size;
    let _: fn(&TraceWriter) -> &File = TraceWriter::file;
    let _: fn(&mut TraceWriter) -> io::Result<()> = TraceWriter::drop_journal;
    let _: fn(&mut TraceWriter) -> io::Result<Checkpoint> = TraceWriter::checkpoint;
    let _: fn(TraceWriter) -> io::Result<()> = TraceWriter::finish;
    let _: fn(TraceWriter, Checkpoint) -> io::Result<()> = TraceWriter::finish_at;

    let _: fn(&Path) -> PathBuf = journal_path;
    let _: fn(&Path) -> io::Result<()> = salvage;
}

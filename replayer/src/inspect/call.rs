//! One call, with all that it uses.

use super::{
    attachments::Attachment,
    bindings::{Bindings, Descriptor, VertexInput},
    catalog::ShaderCode,
    inspector::Inspector,
    listing::{Listed, OpenPass},
    reader::{Running, Scene},
    resources::{arguments, creation},
};
use crate::{
    error::{Error, ErrorKind, Result},
    measure::Probe,
    spirv::Module,
    state::{Key, POINTS, point_of},
};
use ash::vk::ShaderStageFlags as Stages;
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    FrameNumber, FrameRange,
    codec::{self, Arena, Verbatim},
    experiments::Dispatch,
    schema::role::{Cmd, Edge, Role},
};

/// Of a dispatch's storage images, this many get a picture.
const MOST_TARGETS: usize = 8;
/// No valid pipeline has more libraries, and no draw more shader objects.
const MOST_STATES: usize = 16;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageShader {
    pub stage: String,
    /// As `dump` prints it.
    pub hash: String,
    pub entry_point: String,
    /// The program's name for the module.
    pub name: Option<String>,
    /// The file that it was compiled from.
    pub source: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call {
    #[serde(flatten)]
    pub listed: Listed,
    /// As `dump` prints them.
    pub args: Value,
    pub shaders: Vec<StageShader>,
    /// The descriptions of its pipeline and of that one's libraries, or of its shader objects.
    pub pipeline_state: Vec<Value>,
    /// By command, the arguments of its last call.
    pub dynamic_state: BTreeMap<&'static str, Value>,
    /// In hexadecimal, from offset 0. Empty unless a shader declares some.
    pub push_constants: String,
    /// Those that its shaders declare.
    pub descriptors: Vec<Descriptor>,
    pub vertex_inputs: Vec<VertexInput>,
    pub attachments: Vec<Attachment>,
    #[serde(skip)]
    pub(crate) probe: Probe,
    #[serde(skip)]
    pub(crate) dispatch: Option<Dispatch>,
}

/// The description of an object, and then those of its libraries.
fn add_state(scene: &Scene, key: Key, states: &mut Vec<Value>) -> Option<()> {
    let arena = Arena::new();
    let (call, element) = creation(scene.objects, key, &arena).filter(|_| states.len() < MOST_STATES)?;
    let state = arguments(&call).get_mut("pCreateInfos")?.get_mut(element)?.take();
    let chain = state["pNext"].as_array().into_iter().flatten();
    let libraries = chain.chain([&state["pLibraryInfo"]]).filter_map(|node| node["pLibraries"].as_array()).flatten();
    let handle = |text: &Value| u64::from_str_radix(text.as_str()?.strip_prefix("0x")?, 16).ok();
    let libraries: Vec<_> = libraries.filter_map(handle).collect();
    states.push(state);
    libraries.into_iter().for_each(|handle| _ = add_state(scene, Key { handle, ..key }, states));
    Some(())
}

fn dispatch(code: &ShaderCode, descriptors: &[Descriptor]) -> Dispatch {
    let module = Module::parse(&code.words);
    let group = module.map(|module| module.workgroup(&code.shader.entry_point, &code.constants)).unwrap_or_default();
    let resources = descriptors.iter().filter_map(|one| one.resource.as_ref());
    let distinct: BTreeSet<_> = resources.map(|it| (&it.handle, it.bytes.map(|part| part.offset), it.size())).collect();
    let mut dispatch = Dispatch::default();
    (dispatch.invocations_in_group, dispatch.shared_bytes) = (group.invocations(), group.shared_bytes);
    dispatch.bound_bytes = distinct.into_iter().fold(0, |sum, (.., size)| size.saturating_add(sum));
    dispatch
}

impl Call {
    /// `wanted` is an id, or a number in `dump`.
    pub fn find(inspector: &Inspector, frame: FrameNumber, wanted: &str) -> Result<Self, Error> {
        let (mut found, mut open, mut points) = (None::<Self>, None, <[Bindings; POINTS.len()]>::default());
        inspector.read(FrameRange { first: frame, last: frame }, &[], |scene, running| {
            let (command, arena) = (running.call.spelling.command(), Arena::new());
            let ended = OpenPass::follow(&mut open, scene, &running)?;
            if let Some(found) = &mut found {
                // A pass is looked at when it ends.
                if let Some(pass) = ended.filter(|pass| pass.begin.id == found.listed.id) {
                    (found.attachments, found.probe) = (pass.attachments, pass.probe);
                }
                return Ok(());
            }
            if running.is_first {
                points = Default::default();
            }
            if let Role::Cmd(Cmd::SetState(_)) = command.role() {
                let call = codec::decode(command, running.call.payload, &arena, &mut Verbatim)?;
                let served = points.iter_mut().zip(POINTS);
                served.for_each(|(point, (_, stages))| point.see(scene, running.device, stages, &call));
            } else if let Some(listing) = running.listing {
                let begins_pass = command.role() == Role::Cmd(Cmd::Pass(Edge::Begin));
                let listed = Listed::new(scene, &running, listing, open.as_ref().filter(|_| !begins_pass));
                if listed.id == wanted || wanted.parse() == Ok(running.number.0) {
                    found = Some(Self::new(scene, &running, listed, &points, open.as_ref())?);
                }
            }
            Ok(())
        })?;
        let shown = inspector.trace.file().path().display();
        let lack = format!("frame {frame} of {shown} runs no call \"{wanted}\"; without --call, its calls are listed");
        found.ok_or_else(|| Error::new(ErrorKind::Usage, lack))
    }

    fn new(
        scene: &Scene,
        running: &Running,
        listed: Listed,
        points: &[Bindings],
        pass: Option<&OpenPass>,
    ) -> Result<Self> {
        let (command, arena, nothing) = (running.call.spelling.command(), Arena::new(), Bindings::default());
        let args = arguments(&codec::decode(command, running.call.payload, &arena, &mut Verbatim)?);
        let bound = command.role().work().and_then(point_of).map_or(&nothing, |point| &points[point]);
        let (mut shaders, mut pipeline_state, mut declared) = (Vec::new(), Vec::new(), BTreeMap::<_, String>::new());
        let (mut reads_constants, mut computing) = (false, None);
        for &key in bound.shaders.values() {
            add_state(scene, key, &mut pipeline_state);
            for shader in scene.catalog.pipeline(key.device, key.kind, key.handle).iter().flat_map(|it| &it.shaders) {
                let code = scene.catalog.code(shader);
                let interface = code.and_then(|code| code.interface()).unwrap_or_default();
                computing = code.filter(|code| code.stage == Stages::COMPUTE);
                reads_constants |= interface.pushed_bytes > 0;
                for (place, (_, name)) in interface.descriptors {
                    declared.entry(place).and_modify(|known| *known = name.clone().max(known.clone())).or_insert(name);
                }
                shaders.push(StageShader {
                    stage: shader.stage.clone(),
                    hash: format!("{:016x}", shader.hash),
                    entry_point: shader.entry_point.clone(),
                    name: shader.name.clone(),
                    source: code.and_then(|code| code.source_name()),
                });
            }
        }
        let described =
            declared.iter().flat_map(|(&place, name)| bound.descriptors(scene, running.device, place, name));
        let (descriptors, attachments) = (Vec::from_iter(described), pass.map(|pass| pass.attachments(scene, running)));
        let attachments = attachments.transpose()?.unwrap_or_default();
        let stored = descriptors.iter().filter_map(|one| one.target.clone()).take(MOST_TARGETS);
        let targets = attachments.iter().map(|one| one.target.clone()).chain(stored).collect();
        Ok(Self {
            dispatch: computing.map(|code| dispatch(code, &descriptors)),
            listed,
            args,
            shaders,
            pipeline_state,
            dynamic_state: bound.dynamic_state.clone(),
            push_constants: bound
                .constants
                .iter()
                .filter(|_| reads_constants)
                .map(|byte| format!("{byte:02x}"))
                .collect(),
            descriptors,
            vertex_inputs: bound.inputs(scene),
            attachments,
            probe: Probe { batch: scene.batch, step: running.step, last_step: Some(running.step), targets },
        })
    }
}

//! A file under a hidden name until it is whole, so that work that fails destroys nothing.

use super::system::{drafts::Drafts, files};
use std::{
    env,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{self, Path, PathBuf},
};

/// Dropping it leaves the output as it was.
#[derive(Debug)]
pub struct Staged {
    draft: PathBuf,
    output: PathBuf,
    /// The name that it takes. None for a pipe or a device, which gets a copy.
    target: Option<PathBuf>,
}

pub fn is_named_as_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(path::is_separator)
}

/// The file to replace, if `output` is one or is to be one. A link stays, and what it leads to is replaced.
fn target(output: &Path) -> io::Result<Option<PathBuf>> {
    let output = path::absolute(output)?;
    match fs::metadata(&output) {
        _ if files::is_named_as_a_device(&output) => Ok(None),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(None),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(_) if is_named_as_a_folder(&output) => Err(io::ErrorKind::IsADirectory.into()),
        _ if !output.is_symlink() => Ok(Some(output)),
        // Such as /dev/stdout, whose file someone has open.
        _ if output.starts_with("/dev") || output.starts_with("/proc") => Ok(None),
        _ => Ok(dunce::canonicalize(output).ok()),
    }
}

fn draft_in(folder: &Path) -> io::Result<PathBuf> {
    Drafts::change(|drafts| {
        let made = tempfile::Builder::new().prefix(".vklap-").make_in(folder, |path| File::create_new(path));
        let (_, draft) = made?.keep()?;
        drafts.add(&draft).map(|()| draft)
    })
}

impl Staged {
    pub fn new(output: &Path) -> io::Result<Self> {
        let target = target(output)?;
        let draft = match &target {
            Some(target) => draft_in(target.parent().unwrap_or(target))?,
            None => draft_in(&env::temp_dir()).or_else(|error| draft_in(Path::new("/dev/shm")).map_err(|_| error))?,
        };
        Ok(Self { draft, output: output.into(), target })
    }

    /// `output` appears whole or not at all. A pipe or a device is written straight to.
    pub fn write(output: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
        let staged = target(output)?.map(|_| Self::new(output)).transpose()?;
        let file = match &staged {
            Some(staged) => File::options().write(true).open(staged.path())?,
            None => files::create(output)?,
        };
        let mut file = BufWriter::with_capacity(1 << 16, file);
        fill(&mut file).and_then(|()| file.flush())?;
        staged.map_or(Ok(()), Self::publish)
    }

    /// Of an empty file, to be filled.
    pub fn path(&self) -> &Path {
        &self.draft
    }

    /// `message`, with the name that the user knows.
    pub fn unmask(&self, message: &str) -> String {
        message.replace(&*self.draft.to_string_lossy(), &self.output.to_string_lossy())
    }

    pub fn publish(self) -> io::Result<()> {
        match &self.target {
            Some(target) => Drafts::change(|_| fs::rename(&self.draft, target)),
            None => io::copy(&mut File::open(&self.draft)?, &mut files::create(&self.output)?).map(drop),
        }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        Drafts::change(|drafts| {
            let _ = fs::remove_file(&self.draft);
            drafts.forget(&self.draft);
        });
    }
}

//! `vklap completions` and `vklap man`: the command line described for shells and for `man`.

use crate::{
    Cli, console,
    exit::{Exit, Failure, Outcome},
};
use clap::CommandFactory;
use std::{fs, path::Path};

pub fn print(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "vklap", &mut script);
    console::printed(std::io::Write::write_all(&mut std::io::stdout(), &script))?;
    Ok(Exit::Done)
}

pub fn write_man_pages(folder: &Path) -> Outcome {
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|cause| Failure::unwritable(folder, cause))?;
    Ok(Exit::Done)
}

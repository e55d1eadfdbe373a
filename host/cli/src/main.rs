//! The `gradebox` command: arguments in, text out. The work is the library's.

mod args;
mod card;
mod ci;
mod commands;
mod progress;
mod summary;
mod table;
mod terminal;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Args, Command, PluginCommand};
use crate::commands::{Exit, Failure, Outcome};

// Workers make what the writer frees, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = Args::parse();
    if matches!(args.command, Command::Compile) {
        return gradebox::serve_compilation();
    }
    // A reader that leaves early, as `head` does, must not change the exit status.
    let mut out = BufWriter::new(terminal::Stdout::new());
    let outcome = run(args, &mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?));
    ExitCode::from(match outcome {
        Ok(exit) => exit,
        Err(Failure::Refused(error)) => {
            out.flush().ok();
            terminal::error(&error);
            if error.is_pause { Exit::HasErrors } else { Exit::BadInput }
        }
        Err(Failure::Printing(cause)) => {
            terminal::error(&gradebox::Error::io("write to", "standard output".as_ref(), &cause));
            Exit::BadInput
        }
    } as u8)
}

fn run(args: Args, out: &mut impl io::Write) -> Outcome {
    let shared = &args.shared;
    match args.command {
        Command::Init { dir } => commands::init(&dir, shared, out),
        Command::Lock { suite, vendor } => commands::lock(&suite, vendor, shared, out),
        Command::Update(args) => commands::update(args, shared, out),
        Command::Store(command) => commands::store(command, shared, out),
        Command::Plugin(PluginCommand::Push { plugin, address }) => {
            commands::push(&plugin, &address, shared, out)
        }
        Command::Plugin(PluginCommand::Pull { address, out: place }) => {
            commands::pull(&address, place.as_deref(), shared, out)
        }
        Command::Grade(args) => commands::grade(args, shared, out),
        Command::Cases { suite, no_answers } => commands::cases(&suite, no_answers, shared, out),
        Command::Run(args) => commands::run(args, shared, out),
        Command::Compare(args) => commands::compare(args, shared, out),
        Command::Gate(args) => commands::gate(args, shared, out),
        Command::Verify(args) => commands::verify(args, shared, out),
        Command::Check(args) => commands::check(args, shared, out),
        Command::Show(args) => commands::show(args, shared, out),
        Command::Plugin(PluginCommand::New { dir, lang, generator }) => {
            commands::new(&dir, lang, generator, shared, out)
        }
        Command::Plugin(PluginCommand::Build { dir }) => commands::build(&dir, shared, out),
        Command::Plugin(PluginCommand::Try(args)) => commands::try_plugin(*args, shared, out),
        Command::Plugin(PluginCommand::List) => commands::list(shared, out),
        Command::Plugin(PluginCommand::Inspect { plugin }) => {
            commands::inspect(&plugin, shared, out)
        }
        Command::Compile => unreachable!("`main` serves it"),
    }
}

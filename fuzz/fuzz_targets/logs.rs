//! Other tools' logs. What `import` writes of one must be a suite and its outputs.
#![no_main]

use gradebox_fuzz::suite::{check_outputs, check_suite};
use gradebox_fuzz::{archive, scratch};
use gradebox_logs::{LogFormat, OUTPUTS_FILE, Traces};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A mutated archive would only ever fail its checksums, so one is also made of the first lines.
    let zipped = bytes.strip_prefix(b"ZIP\n").map(|lines| {
        archive(
            ["header.json", "samples/1.json", "samples/2.json"]
                .into_iter()
                .zip(lines.split(|byte| *byte == b'\n')),
        )
    });
    let path = scratch(&[("log", zipped.as_deref().unwrap_or(bytes))]).join("log");
    let format = LogFormat::detect_ambient(&path);
    if format == Some(LogFormat::Traces) {
        let traces = Traces::open_ambient(&path).into_iter().flatten().flatten();
        let lines: String = traces.map(|trace| trace.output_line(&trace.id, 0)).collect();
        let folder = scratch(&[(OUTPUTS_FILE, lines.as_bytes())]);
        check_outputs(&folder.join(OUTPUTS_FILE)).expect("its outputs can be read");
        return;
    }
    let Some(Ok(log)) = format.map(|format| format.read_ambient(&path)) else { return };

    let files = log.files();
    let folder =
        scratch(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>());
    check_outputs(&folder.join(OUTPUTS_FILE)).expect("its outputs can be read");
    if !log.graders().is_empty() {
        check_suite(&folder).expect("its suite can be read");
    }
});

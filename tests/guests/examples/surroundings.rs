//! Gives as its reason what WASI tells it of the machine, and prints a line.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};
use wasip2::sockets::network::IpAddressFamily;
use wasip2::{cli, clocks, filesystem, random, sockets};

fn grade(_: &NoConfig, _: &Sample) -> Result<Verdict> {
    cli::stdout::get_stdout().blocking_write_and_flush(b"printed\n").map_err(|_| "cannot print")?;
    let socket = sockets::tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4);
    let seen = serde_json::json!({
        "time": clocks::wall_clock::now().seconds,
        "random": random::random::get_random_u64(),
        "variables": cli::environment::get_environment(),
        "arguments": cli::environment::get_arguments(),
        "folders": filesystem::preopens::get_directories().len(),
        "socket": socket.err().map(|refusal| refusal.name()),
        "stdin": cli::stdin::get_stdin().blocking_read(10).ok(),
    });
    Ok(Verdict::pass(seen.to_string()))
}

gradebox_sdk::grader!(grade);

//! Calls from many clients at once, every answer checked.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::client::{Client, Era, Reply};
use super::process::Process;
use super::{Result, percentile};

const WARM_UP: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Workload {
    pub tool: &'static str,
    /// For the call of this number. No number comes twice in one run of a benchmark.
    pub arguments: fn(u64) -> Value,
    /// Whether the result's text blocks are the right answer to that call.
    pub is_right: fn(u64, &[&str]) -> bool,
}

pub struct Figures {
    /// The warm-up's included.
    pub calls_made: u64,
    pub cpu_micros: f64,
    pub per_second: f64,
    pub p50_micros: f64,
    pub p99_micros: f64,
}

pub async fn http_clients(address: SocketAddr, era: Era, count: usize) -> Result<Vec<Client>> {
    let mut clients = Vec::new();
    for _ in 0..count {
        clients.push(Client::http(address, era).await?);
    }
    Ok(clients)
}

/// After a warm-up, each client makes one call after another for `duration`.
pub async fn measure(
    server: &Process,
    clients: Vec<Client>,
    workload: Workload,
    duration: Duration,
) -> Result<Figures> {
    let (clients, warm_up) = drive(clients, workload, WARM_UP).await?;
    let (start, cpu_before) = (Instant::now(), server.cpu()?);
    let (_clients, answers) = drive(clients, workload, duration).await?;
    let (elapsed, cpu) = (start.elapsed(), server.cpu()? - cpu_before);
    // Only now, or the checking would set the pace for a fast server, and share its cores.
    warm_up.iter().chain(&answers).try_for_each(|answer| answer.check(workload))?;
    let latencies: Vec<f64> = answers.iter().map(|answer| answer.micros).collect();
    let calls = latencies.len() as f64;
    Ok(Figures {
        calls_made: (warm_up.len() + latencies.len()) as u64,
        cpu_micros: cpu.as_secs_f64() * 1e6 / calls,
        per_second: calls / elapsed.as_secs_f64(),
        p50_micros: percentile(latencies.clone(), 50),
        p99_micros: percentile(latencies, 99),
    })
}

/// Gives the clients back, with their answers.
async fn drive(
    clients: Vec<Client>,
    workload: Workload,
    duration: Duration,
) -> Result<(Vec<Client>, Vec<Answer>)> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let end = Instant::now() + duration;
    let mut callers = JoinSet::<Result<_>>::new();
    for mut client in clients {
        callers.spawn(async move {
            let mut answers = Vec::new();
            loop {
                let number = NEXT.fetch_add(1, Ordering::Relaxed);
                answers.push(send(&mut client, workload, number).await?);
                if Instant::now() > end {
                    return Ok((client, answers));
                }
            }
        });
    }
    let finished = tokio::time::timeout(duration + PATIENCE, callers.join_all()).await?;
    let (clients, answers): (Vec<_>, Vec<_>) = finished.into_iter().collect::<Result<_>>()?;
    Ok((clients, answers.into_iter().flatten().collect()))
}

pub async fn call(client: &mut Client, workload: Workload, number: u64) -> Result<()> {
    send(client, workload, number).await?.check(workload)
}

struct Answer {
    number: u64,
    reply: Reply,
    micros: f64,
}

async fn send(client: &mut Client, workload: Workload, number: u64) -> Result<Answer> {
    let params = json!({"name": workload.tool, "arguments": (workload.arguments)(number)});
    let reply = client.send("tools/call", &params).await?;
    Ok(Answer { number, reply, micros: client.last_wait.as_secs_f64() * 1e6 })
}

impl Answer {
    fn check(&self, Workload { tool, is_right, .. }: Workload) -> Result<()> {
        let result = self.reply.result()?;
        let blocks = result["content"].as_array().into_iter().flatten();
        let texts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).collect();
        if !is_right(self.number, &texts) {
            return Err(
                format!("a wrong answer to call {} of {tool}: {result}", self.number).into()
            );
        }
        Ok(())
    }
}

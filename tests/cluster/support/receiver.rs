//! A loopback server that stands for a webhook or a provider. It speaks HTTP by hand, so that it can speak it badly.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Instant,
};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

use super::{World, eventually};

#[derive(Clone)]
pub enum Answer {
    Raw(String),
    Silence,
}

impl Answer {
    /// Each of the `headers` ends in CRLF.
    pub fn with(status: u16, headers: &str, body: &str) -> Self {
        let length = body.len();
        Self::Raw(format!(
            "HTTP/1.1 {status} -\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n{body}"
        ))
    }

    pub fn ok() -> Self {
        Self::with(200, "content-type: text/html\r\n", "ok")
    }

    pub fn json(body: impl ToString) -> Self {
        Self::with(200, "content-type: application/json\r\n", &body.to_string())
    }
}

#[derive(Clone, Debug)]
pub struct Received {
    pub at: Instant,
    /// Such as `POST /path`.
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Default)]
struct Exchange {
    script: VecDeque<Answer>,
    received: Vec<Received>,
}

pub struct Receiver {
    pub url: String,
    exchange: Arc<Mutex<Exchange>>,
    server: JoinHandle<()>,
}

impl Receiver {
    /// It gives these answers in turn, and then the last one for ever.
    pub async fn giving(script: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let exchange = Arc::new(Mutex::new(Exchange { script: script.into_iter().collect(), received: Vec::new() }));
        let shared = exchange.clone();
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(serve(BufReader::new(stream), shared.clone()));
            }
        });
        Self { url, exchange, server }
    }

    pub fn received(&self) -> Vec<Received> {
        self.exchange.lock().unwrap().received.clone()
    }

    pub async fn until(&self, count: usize) -> Vec<Received> {
        let enough =
            async || Some(self.received()).filter(|all| all.len() >= count).ok_or(format!("{:?}", self.received()));
        eventually(&format!("{count} requests"), enough).await
    }

    /// Every byte of every request.
    pub fn transcript(&self) -> String {
        format!("{:?}", self.received())
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(mut stream: BufReader<TcpStream>, exchange: Arc<Mutex<Exchange>>) -> Option<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).await.ok().filter(|length| *length > 0)?;
    }
    let (target, fields) = head.split_once(" HTTP/1.1\r\n")?;
    let fields = fields.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<String, String> = fields.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Ok(0), |length| length.parse()).ok()?];
    stream.read_exact(&mut body).await.ok()?;
    let request = Received { at: Instant::now(), target: target.into(), headers, body: String::from_utf8(body).ok()? };
    let answer = {
        let Exchange { script, received } = &mut *exchange.lock().unwrap();
        received.push(request);
        if script.len() > 1 { script.pop_front() } else { script.front().cloned() }
    };
    match answer? {
        Answer::Raw(text) => stream.write_all(text.as_bytes()).await.ok(),
        Answer::Silence => std::future::pending().await,
    }
}

impl World {
    /// One request under `/api/v1`, with the status and the body of the reply. An empty token is alice's.
    pub async fn ask(&self, token: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self.http.request(method.parse().unwrap(), self.url(&format!("/api/v1{path}")));
        let request = request.bearer_auth(if token.is_empty() { &self.token } else { token });
        let reply = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
        (reply.status().as_u16(), reply.json().await.unwrap_or_default())
    }
}

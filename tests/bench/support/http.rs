//! Just enough HTTP/1.1 for load. A full client costs more than the server that it is to measure.

use std::net::SocketAddr;

use httparse::Status;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Result;

pub struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
    /// Lines that every request has. The session's is added once a reply names one.
    headers: String,
}

impl Connection {
    pub async fn open(address: SocketAddr, headers: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, received: Vec::new(), headers: format!("host: {address}\r\n{headers}") })
    }

    /// Gives the reply's body, whatever its status.
    pub async fn post(&mut self, more_headers: &str, body: &str) -> Result<String> {
        let (headers, length) = (&self.headers, body.len());
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{headers}{more_headers}content-length: {length}\r\n\r\n{body}"
        );
        self.stream.write_all(request.as_bytes()).await?;
        self.received.clear();
        loop {
            self.received.reserve(16 << 10);
            if self.stream.read_buf(&mut self.received).await? == 0 {
                return Err("the server closed the connection".into());
            }
            if let Some(body) = self.whole_body()? {
                return Ok(String::from_utf8(body)?);
            }
        }
    }

    fn whole_body(&mut self) -> Result<Option<Vec<u8>>> {
        let mut headers = [httparse::EMPTY_HEADER; 24];
        let mut head = httparse::Response::new(&mut headers);
        let Status::Complete(start) = head.parse(&self.received)? else { return Ok(None) };
        let header = |name| {
            let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            str::from_utf8(found?.value).ok()
        };
        if let Some(id) = header("mcp-session-id").filter(|id| !self.headers.contains(id)) {
            self.headers += &format!("mcp-session-id: {id}\r\n");
        }
        let body = &self.received[start..];
        if header("transfer-encoding").is_some() {
            return Ok(unchunked(body));
        }
        Ok(body.get(..header("content-length").map_or(Ok(0), str::parse)?).map(Vec::from))
    }
}

/// `None` until the last chunk is there.
fn unchunked(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut chunks = Vec::new();
    loop {
        let Ok(Status::Complete((start, size))) = httparse::parse_chunk_size(rest) else {
            return None;
        };
        let end = start + size as usize;
        chunks.push(rest.get(start..end)?);
        rest = rest.get(end + "\r\n".len()..)?;
        if size == 0 {
            return Some(chunks.concat());
        }
    }
}

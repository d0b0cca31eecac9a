//! The byte stream to a server.
//!
//! The driver buffers each message whole, and a row can be a gigabyte, so [`Clip`] must sit between it and TLS.
//! The one place where the driver takes a stream of ours is as the result of a TLS handshake; [`Dial`] is that.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use base::os::socket::connect_to_service;
use base::work::Work;
use bytes::Bytes;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, Empty, ReadBuf};
use tokio::net::TcpStream;
use tokio_postgres::tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::codec::FramedRead;
use tokio_util::io::StreamReader;

use super::clip::Clip;
use super::tls::{Mode, TlsSettings};
use super::url::{Host, Target};

const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xD2, 0x16, 0x2F];
const READ_BUFFER_BYTES: usize = 64 << 10;

/// Opens a stream to one host.
pub struct Dial {
    host: Host,
    tls: TlsSettings,
    timeout: Duration,
    clips_rows: bool,
}

impl Dial {
    pub fn each_host(target: &Target) -> impl Iterator<Item = Self> {
        let (tls, timeout, clips_rows) = (&target.tls, target.connect_timeout, target.clips_rows);
        target.hosts.iter().map(move |host| Self { host: host.clone(), tls: tls.clone(), timeout, clips_rows })
    }

    async fn open(self) -> io::Result<Transport> {
        if self.host.address.starts_with('/') {
            let socket = connect_to_service(format!("{}/.s.PGSQL.{}", self.host.address, self.host.port)).await?;
            return Ok(self.over(socket, None));
        }
        let mut socket = self.tcp().await?;
        if self.tls.mode == Mode::Disable {
            return Ok(self.over(socket, None));
        }
        socket.write_all(&SSL_REQUEST).await?;
        match (socket.read_u8().await?, self.tls.mode) {
            (b'S', _) => self.encrypt(socket).await,
            (b'N', Mode::Prefer) => Ok(self.over(socket, None)),
            (b'N', _) => Err(io::Error::other("the server offers no TLS, which sslmode requires")),
            _ => Err(io::Error::other("the server refused the connection, or is not PostgreSQL")),
        }
    }

    fn over(&self, socket: impl Socket + 'static, binding: Option<ChannelBinding>) -> Transport {
        let messages = FramedRead::with_capacity(Box::new(socket) as _, Clip::new(self.clips_rows), READ_BUFFER_BYTES);
        Transport { reader: StreamReader::new(messages), binding: Mutex::new(binding) }
    }

    async fn tcp(&self) -> io::Result<TcpStream> {
        let socket = TcpStream::connect((self.host.address.as_str(), self.host.port)).await?;
        socket.set_nodelay(true)?;
        Ok(socket)
    }

    async fn encrypt(&self, socket: TcpStream) -> io::Result<Transport> {
        let settings = self.tls.clone();
        let config = Work::blocking(move || settings.client_config()).await.map_err(io::Error::other)?;
        let handshake =
            MakeTlsConnect::<TcpStream>::make_tls_connect(&mut MakeRustlsConnect::new(config), &self.host.name);
        match handshake.map_err(io::Error::other)?.connect(socket).await {
            Ok(stream) => {
                let binding = stream.channel_binding();
                Ok(self.over(stream, Some(binding)))
            }
            Err(_) if self.tls.mode == Mode::Prefer => Ok(self.over(self.tcp().await?, None)),
            Err(error) => Err(io::Error::other(format!("TLS failed (see sslmode and sslrootcert): {error}"))),
        }
    }
}

impl TlsConnect<Empty> for Dial {
    type Stream = Transport;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Transport>>;

    fn connect(self, _: Empty) -> Self::Future {
        Box::pin(async { tokio::time::timeout(self.timeout, self.open()).await? })
    }
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

pub struct Transport {
    reader: StreamReader<FramedRead<Box<dyn Socket>, Clip>, Bytes>,
    /// The driver asks for it once.
    binding: Mutex<Option<ChannelBinding>>,
}

impl Transport {
    fn socket(self: Pin<&mut Self>) -> Pin<&mut Box<dyn Socket>> {
        Pin::new(self.get_mut().reader.get_mut().get_mut())
    }
}

impl TlsStream for Transport {
    fn channel_binding(&self) -> ChannelBinding {
        self.binding.lock().take().unwrap_or_else(ChannelBinding::none)
    }
}

impl AsyncRead for Transport {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.reader).poll_read(context, into)
    }
}

impl AsyncWrite for Transport {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.socket().poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket().poll_flush(context)
    }

    /// Waits for the server to close, since PgBouncer drops a cancel request whose sender has left.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.reader).poll_fill_buf(context).map(|_| Ok(()))
    }
}

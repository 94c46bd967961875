//! Other kinds of proxy in front of a plain HTTP proxy on loopback. Each gives its port.

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::TcpStream;

use crate::pki::CA;
use crate::relay::{RUNTIME, listen};

fn serve<F: Future<Output = std::io::Result<()>> + Send + 'static>(
    carry: impl Fn(TcpStream) -> F + Send + 'static,
) -> u16 {
    let (listener, port) = listen();
    RUNTIME.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(carry(client));
        }
    });
    port
}

pub fn with_tls(plain_port: u16) -> u16 {
    let acceptor = CA.issue(&[]).acceptor();
    serve(move |client| {
        let handshake = acceptor.accept(client);
        async move {
            let mut plain = TcpStream::connect(("127.0.0.1", plain_port)).await?;
            copy_bidirectional(&mut handshake.await?, &mut plain)
                .await
                .map(drop)
        }
    })
}

/// RFC 1928, for a host's name, with the password `password`.
pub fn socks5(plain_port: u16) -> u16 {
    serve(move |mut client| async move {
        client.read_u8().await?;
        let _methods = read_counted(&mut client).await?;
        client.write_all(&[5, 2]).await?;
        client.read_u8().await?;
        let _user = read_counted(&mut client).await?;
        assert_eq!(read_counted(&mut client).await?, "password");
        client.write_all(&[1, 0]).await?;
        assert_eq!(client.read_u32().await?.to_be_bytes(), [5, 1, 0, 3]);
        let host = read_counted(&mut client).await?;
        let port = client.read_u16().await?;

        let mut plain = TcpStream::connect(("127.0.0.1", plain_port)).await?;
        plain
            .write_all(format!("CONNECT {host}:{port} HTTP/1.1\r\n\r\n").as_bytes())
            .await?;
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") {
            answer.push(plain.read_u8().await?);
        }
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        copy_bidirectional(&mut client, &mut plain).await.map(drop)
    })
}

async fn read_counted(client: &mut TcpStream) -> std::io::Result<String> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

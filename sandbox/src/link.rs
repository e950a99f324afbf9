//! A stretch of network between two loopback ports, which a test can break.

use std::net::Ipv4Addr;

use anyhow::Result;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkState {
    Up,
    /// Connections stay open, and what is sent arrives once the link is up again.
    Hung,
    /// Every connection is closed.
    Cut,
}

pub struct Link {
    port: u16,
    state: watch::Sender<LinkState>,
    _task: JoinSet<()>,
}

impl Link {
    pub async fn to(target: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, (state, states)) = (listener.local_addr()?.port(), watch::channel(LinkState::Up));
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(carry(client, target, states.clone()));
            }
        });
        Ok(Self { port, state, _task: task })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn set(&self, state: LinkState) {
        self.state.send_replace(state);
    }
}

async fn carry(mut client: TcpStream, target: u16, mut states: watch::Receiver<LinkState>) -> Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, target)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut copying = std::pin::pin!(copy_bidirectional(&mut client, &mut server));
    loop {
        let state = *states.borrow_and_update();
        if state == LinkState::Cut {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = states.changed() => changed?,
            _ = &mut copying, if state == LinkState::Up => return Ok(()),
        }
    }
}

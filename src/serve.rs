use std::{net::SocketAddr, os::unix::process::CommandExt, process::Command, time::Duration};

use axum::serve::ListenerExt;
use holdfast_model::{FieldError, trilio::ChartSource};
use holdfast_server::{Holdfast, Options, StartError, http};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};

use crate::cli::ServeArguments;

/// How long open requests get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(5);

pub async fn run(namespace: String, arguments: ServeArguments) -> anyhow::Result<()> {
    let ServeArguments { listen, public_url, data, peer_url, witness_listen, witness_url, trilio_chart, .. } =
        arguments;
    let listener = TcpListener::bind(listen).await.map_err(|cause| StartError::Listen {
        flag: "--listen",
        address: listen,
        cause,
    })?;
    let public_url = match public_url {
        Some(url) => url,
        None => format!("http://localhost:{}", listener.local_addr()?.port()).parse()?,
    };
    let peer_url = match peer_url {
        Some(url) if url.scheme() == "http" && url.path() == "/" => url,
        Some(_) => return Err(FieldError::new("--peer-url", "must be http, with no path").into()),
        None => format!("http://{}", listener.local_addr()?).parse()?,
    };
    let trilio_chart = trilio_chart.filter(|chart| !chart.trim().is_empty()).map(located_chart).transpose()?;
    let options = Options { namespace, public_url, data, peer_url, witness_listen, witness_url, trilio_chart };
    let holdfast = Holdfast::start(options).await?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tracing::info!("Holdfast is at {}; `holdfast admin enroll --email <yours>` lets you in", holdfast.public_url());

    let (stop, stopped) = oneshot::channel::<()>();
    let router = http::router(&holdfast, holdfast_app::router());
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = tokio::spawn(
        axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
            .with_graceful_shutdown(async { drop(stopped.await) })
            .into_future(),
    );
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = holdfast.until_deposed() => return start_again(&holdfast).await,
    }
    drop(stop);
    holdfast.close_streams();
    drop(tokio::time::timeout(DRAIN, server).await);
    holdfast.stop().await;
    Ok(())
}

/// Replaces the process, which is the one sure way to keep nothing of a leader's memory.
async fn start_again(holdfast: &Holdfast) -> anyhow::Result<()> {
    holdfast.close_streams();
    holdfast.stop().await;
    Err(Command::new(std::env::current_exe()?).args(std::env::args_os().skip(1)).exec().into())
}

/// A path on the command line may be relative.
fn located_chart(chart: String) -> anyhow::Result<String> {
    let chart = if chart.contains("://") { chart } else { std::path::absolute(chart)?.display().to_string() };
    ChartSource::parse(&chart).map_err(|error| FieldError::new("--trilio-chart", error.message))?;
    Ok(chart)
}

mod decimals;
mod urls;

package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"

	"github.com/quic-go/quic-go"
)

var echoConfig = &quic.Config{EnableDatagrams: true, InitialPacketSize: 1200, DisablePathMTUDiscovery: true}

// echoTLS has a certificate that nobody can verify.
func echoTLS() (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificates := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	return &tls.Config{Certificates: certificates, NextProtos: []string{echoHost}}, nil
}

// listenEcho starts the least that quic-go needs to answer pings, and returns its address.
func listenEcho() (string, error) {
	config, err := echoTLS()
	if err != nil {
		return "", err
	}
	listener, err := quic.ListenAddr("127.0.0.1:0", config, echoConfig)
	if err != nil {
		return "", err
	}
	go func() {
		for conn, err := listener.Accept(context.Background()); err == nil; conn, err = listener.Accept(context.Background()) {
			go receiveAll(conn, func(data []byte) { _ = conn.SendDatagram(data) }) // a failure counts as a lost packet
		}
	}()
	return listener.Addr().String(), nil
}

func receiveAll(conn *quic.Conn, receive func([]byte)) {
	for data, err := conn.ReceiveDatagram(context.Background()); err == nil; data, err = conn.ReceiveDatagram(context.Background()) {
		receive(data)
	}
}

import { useState } from 'react';
import { savedText } from '../state/saved-text.ts';
import { useStore } from '../state/store.ts';

/** The time at which the person turned browser notifications on. Empty while they are off. */
export const alertsSince = savedText('alerts-since');

/** Both are missing from pages served over plain HTTP, unless from this machine. */
export const canAlert = 'Notification' in window && 'locks' in navigator;

export function AlertsSetting() {
  const since = useStore(alertsSince);
  const [permission, setPermission] = useState(canAlert ? Notification.permission : undefined);
  async function turnOn() {
    const given = await Notification.requestPermission();
    setPermission(given);
    if (given === 'granted') alertsSince.set(new Date().toISOString());
  }

  if (!permission) return <p className="minor">Notifications need HTTPS, and a browser that has them.</p>;
  if (permission === 'denied') return <p className="minor">Notifications are blocked in this site's settings.</p>;
  const isOn = since !== '' && permission === 'granted';
  return (
    <button type="button" onClick={isOn ? () => alertsSince.set('') : turnOn}>
      {isOn ? 'Stop notifying me' : 'Notify me in this browser'}
    </button>
  );
}

import type { ReactNode } from 'react';
import { SignedInPage } from '@/components/5-screens/accounts/signed-in-page';

export default function Page(): ReactNode {
  return <SignedInPage />;
}
